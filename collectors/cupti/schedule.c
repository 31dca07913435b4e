#include "schedule.h"

#include <pthread.h>

#include "collectors/paused_job.h"
#include "job.h"
#include "journal.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "speech.h"
#include "thread.h"
#include "tracing.h"
#include "writer.h"

static struct {
    void (*on_first_wake)(void);
    const char *problem; /* why nothing can ever be traced */
    bool records_at_once, is_tracing, has_woken;
    atomic_bool is_waking, is_exiting;
} schedule;

/* Fills one spool. Outside a paused job CUPTI then stays on, since a switch has its risks. */
static void record(void)
{
    writer_open_spool();
    while (schedule.is_tracing && writer_goes_on()) {
        job_follow_request();
        writer_take_turn();
    }
    sampler_stop();
    if (writer_is_finishing()) {
        writer_close_at_exit(schedule.is_tracing);
    } else {
        if (settings.job[0])
            tracing_switch_off(writer_still_gets_records());
        writer_close_early(schedule.is_tracing);
    }
    settings.from = JOB_NO_START;
}

/* The journal holds what the last spool left, and what it knows was defined only there. */
static bool wake(void)
{
    schedule.is_waking = true;
    bool may = !schedule.is_exiting && !writer_is_finishing();
    if (may) {
        journal_forget();
        schedule.is_tracing = tracing_switch_on(true);
        if (!schedule.has_woken)
            schedule.on_first_wake();
        schedule.has_woken = true;
    }
    schedule.is_waking = false;
    return may;
}

bool schedule_forbid_waking(void)
{
    schedule.is_exiting = true;
    return schedule.is_waking;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "gpugap");
    job_join();
    if (schedule.records_at_once)
        record();
    else if (schedule.problem)
        say_once("the program goes on, but cannot be captured: %s", schedule.problem);
    /* With no spool, a turn only recycles buffers. */
    while (!writer_is_finishing() &&
           (settings.job[0] || (schedule.is_tracing && !writer_has_lost_cupti()))) {
        writer_take_turn();
        if (job_take_request() && wake())
            record();
    }
    job_leave();
    writer_retire();
    return unused;
}

bool schedule_start(void (*on_first_wake)(void))
{
    schedule.on_first_wake = on_first_wake;
    schedule.problem = tracing_attach();
    schedule.records_at_once = !settings.job[0] || job_take_request();
    if (schedule.records_at_once) {
        job_follow_request();
        schedule.is_tracing = tracing_switch_on(false);
    }
    if (thread_start(run, NULL))
        return true;
    sampler_stop();
    return false;
}
