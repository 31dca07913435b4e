#include "schedule.h"

#include <pthread.h>

#include "collectors/paused_job.h"
#include "common.h"
#include "job.h"
#include "journal.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "speech.h"
#include "thread.h"
#include "tracing.h"
#include "writer.h"

/* Before a delay ends: time for CUPTI to start, and for work that it has not seen to finish. */
#define WARM_UP SECOND

enum state { DORMANT, TRACING, UNABLE };

static struct {
    enum state state;
    void (*on_late_start)(void);
    const char *problem; /* why nothing can ever be traced */
    bool has_traced;
    atomic_bool is_waking, is_exiting;
} schedule;

static bool is_due(void)
{
    return settings.job[0] || clock_ns(CLOCK_REALTIME) + WARM_UP >= settings.from;
}

static bool may_wake(void)
{
    return !schedule.is_exiting && !writer_is_finishing();
}

static bool passes(bool stage_is_done, bool is_late)
{
    if (stage_is_done && is_late && !schedule.has_traced)
        schedule.on_late_start();
    return stage_is_done;
}

static void wake(bool is_late)
{
    schedule.is_waking = true;
    if (may_wake() && !passes(tracing_attach(), is_late))
        schedule.state = UNABLE;
    else if (may_wake())
        schedule.state = passes(tracing_switch_on(is_late), is_late) ? TRACING : UNABLE;
    schedule.has_traced |= schedule.state == TRACING;
    schedule.is_waking = false;
}

bool schedule_forbid_waking(void)
{
    schedule.is_exiting = true;
    return schedule.is_waking;
}

/* Fills one spool. */
static void record(void)
{
    writer_open_spool();
    while (schedule.state != UNABLE && writer_goes_on()) {
        job_follow_request();
        writer_take_turn();
        if (schedule.state == DORMANT && is_due() && writer_wants_records())
            wake(true);
    }
    if (writer_is_finishing()) {
        writer_close_at_exit(schedule.state != UNABLE);
    } else {
        tracing_switch_off(writer_still_gets_records());
        writer_close_early(schedule.state != UNABLE);
    }
    schedule.state = DORMANT;
    settings.from = JOB_NO_START;
}

/* The journal holds what the last spool left, and what it knows was defined only there. */
static void capture(void)
{
    journal_forget();
    tracing_describe();
    wake(true);
    record();
}

static void *run(void *records_now)
{
    pthread_setname_np(pthread_self(), "gpugap");
    job_join();
    if (records_now)
        record();
    else if (schedule.problem)
        say_once("the program goes on, but cannot be captured: %s", schedule.problem);
    /* Outside a paused job, all that may be left to do is to recycle buffers. */
    while (!writer_is_finishing() && (settings.job[0] || tracing_makes_records())) {
        writer_take_turn();
        if (may_wake() && job_take_request())
            capture();
    }
    job_leave();
    writer_retire();
    return NULL;
}

bool schedule_start(void (*on_late_start)(void))
{
    schedule.on_late_start = on_late_start;
    schedule.problem = tracing_prepare();
    bool records_now = !settings.job[0] || job_take_request();
    if (records_now) {
        job_follow_request();
        tracing_describe();
        if (schedule.problem || is_due())
            wake(false);
    }
    if (thread_start(run, records_now ? &schedule : NULL))
        return true;
    sampler_stop();
    return false;
}
