#include "schedule.h"

#include <pthread.h>

#include "callbacks.h"
#include "collectors/guest/block.h"
#include "collectors/guest/common.h"
#include "collectors/guest/job.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/sampler/sampler.h"
#include "collectors/guest/sandbox.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/speech.h"
#include "collectors/guest/spool_file.h"
#include "collectors/guest/thread.h"
#include "collectors/paused_job.h"
#include "tracing.h"
#include "writer.h"

/* Before a delay ends: for CUPTI to wake, and for the work that it did not see to finish. */
#define WAKE_LEAD (3 * SECOND)

static struct {
    void (*on_first_wake)(void);
    const char *problem; /* why nothing can ever be traced */
    uint64_t delay_end;  /* of a delay that is spent dormant; or 0 */
    bool is_attached, records_at_once, is_tracing, has_woken;
    atomic_bool is_waking, is_exiting;
} schedule;

static bool may_wake(void)
{
    return !schedule.is_exiting && !writer_is_finishing();
}

static bool wake(void)
{
    schedule.is_waking = true;
    if (may_wake())
        tracing_prepare_to_wake();
    bool may = may_wake(); /* the program may have begun to exit meanwhile */
    if (may) {
        schedule.is_tracing = tracing_switch_on(true);
        if (!schedule.has_woken)
            schedule.on_first_wake();
        schedule.has_woken = true;
    }
    schedule.is_waking = false;
    return may;
}

/* The spool is open meanwhile, so that gpugap waits for this process. */
static void sleep_through_delay(void)
{
    while (writer_goes_on() && clock_ns(CLOCK_REALTIME) < schedule.delay_end - WAKE_LEAD)
        writer_take_turn();
    if (!writer_goes_on() || !wake())
        return;
    writer_begin_period();
    uint64_t now = clock_ns(CLOCK_REALTIME);
    settings.from = now > schedule.delay_end ? now : schedule.delay_end;
}

/*
 * Fills one spool. CUPTI that was on from the start then stays on, since it may trace whole graphs,
 * unless a flood of their nodes would hold up the last flush.
 */
static void record(void)
{
    writer_open_spool();
    if (settings.in_blocks)
        sampler_wait_for_first_look();
    block_note_open();
    if (schedule.delay_end)
        sleep_through_delay();
    while (schedule.is_tracing && writer_goes_on()) {
        job_follow_request();
        writer_take_turn();
        if (spool_file_turn_piece()) {
            writer_define_anew();
            tracing_describe_process();
            tracing_note_managed_memory();
            sampler_define_anew();
        }
    }
    sampler_stop();
    if (writer_is_finishing()) {
        writer_close_at_exit(schedule.is_tracing);
    } else {
        if (settings.wakes_late || writer_is_flooded())
            tracing_switch_off(writer_still_gets_records());
        writer_close_early(schedule.is_tracing);
    }
    settings.from = JOB_NO_START;
}

static bool attach(void)
{
    schedule.problem = tracing_attach();
    return schedule.is_attached = !schedule.problem;
}

static bool take_request(void)
{
    return job_take_request() || block_take_request();
}

/* The journal holds what the last spool left, and what it knows was defined only there. */
static void capture(void)
{
    /* The profiler that was in an earlier block's way may have gone. */
    if (settings.in_blocks && !schedule.is_attached && attach())
        callbacks_watch_managed_memory();
    journal_forget();
    tracing_describe_process();
    if (wake())
        record();
    block_note_closed();
}

bool schedule_forbid_waking(void)
{
    schedule.is_exiting = true;
    return schedule.is_waking;
}

static void *run(void *unused)
{
    if (sandbox_allows_extras())
        pthread_setname_np(pthread_self(), "gpugap");
    job_join();
    if (schedule.records_at_once)
        record();
    else if (schedule.problem)
        say_once("the program goes on, but cannot be captured: %s", schedule.problem);
    block_note_closed();
    /* With no spool, a turn only recycles buffers. */
    while (!writer_is_finishing() &&
           (settings_record_on_request() || (schedule.is_tracing && !writer_has_lost_cupti()))) {
        if (take_request())
            capture();
        else
            writer_take_turn();
    }
    job_leave();
    writer_retire();
    return unused;
}

static void start_with_cuda(void)
{
    attach();
    bool has_long_delay = !settings_record_on_request() && !schedule.problem &&
                          settings.from > clock_ns(CLOCK_REALTIME) + WAKE_LEAD;
    settings.wakes_late |= has_long_delay;
    if ((settings.wakes_late || settings.watch_patience) && !schedule.problem)
        callbacks_watch_managed_memory();
    schedule.records_at_once = !settings_record_on_request() || take_request();
    if (has_long_delay)
        schedule.delay_end = atomic_exchange(&settings.from, JOB_NO_START);
    if (schedule.records_at_once) {
        job_follow_request();
        tracing_describe_process();
        schedule.is_tracing = has_long_delay || tracing_switch_on(false);
    }
}

bool schedule_start(void (*on_first_wake)(void), bool is_late)
{
    schedule.on_first_wake = on_first_wake;
    settings.wakes_late = settings_record_on_request();
    if (!is_late)
        start_with_cuda();
    if (thread_start(run, NULL))
        return true;
    sampler_stop();
    block_note_closed();
    return false;
}
