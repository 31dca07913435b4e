#include "sampler.h"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "board.h"
#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/sandbox.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/thread.h"
#include "collectors/seccomp.h"
#include "cpu_limits.h"
#include "modules.h"
#include "peek.h"
#include "python_frames.h"
#include "python_threads.h"
#include "sample_log.h"
#include "signal_stack.h"
#include "watch.h"

#define MODULES_PERIOD (100 * MILLISECOND)
/* When all places are taken, a thread that has not run for this long gives up its own. */
#define LONGEST_REST SECOND
/* Threads block all signals for moments, as when they start another. */
#define LONGEST_UNTIMED (50 * MILLISECOND)
#define PATIENCE (100 * MILLISECOND)
/* A capture's start is given after its sampler has begun to wait. */
#define LONGEST_WAIT (100 * MILLISECOND)
/* However deep the stacks and high the rate, it sleeps this many times as long as it works. */
enum { REST_FACTOR = 2 };

struct board sampler_board;
static struct modules modules;

static struct {
    atomic_bool is_on, is_running, is_crowded, must_reset;
    struct doorbell looked, stop, stopped;
    /* The rest belongs to the thread. */
    struct watch watches[SPOOL_IMAGES];
    uint64_t period, native_period;
    unsigned missing, logged_missing, avoided;
    bool has_python, has_run; /* the first: one whose frames can be read */
} sampler;

void sampler_watch(uint32_t tid)
{
    if (!sampler.is_on)
        return;
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        if (atomic_load_explicit(&sampler_board.threads[i], memory_order_relaxed) == tid)
            return;
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        if (atomic_compare_exchange_strong(&sampler_board.threads[i], &(uint32_t){0}, tid))
            return;
    sampler.is_crowded = true;
}

void sampler_watch_self(void)
{
    uint32_t tid = (uint32_t)syscall(SYS_gettid);
    signal_stack_provide(tid);
    sampler_watch(tid);
}

static bool is_watched(uint32_t tid)
{
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        if (sampler.watches[i].tid == tid)
            return true;
    return false;
}

/* Returns whether the thread in that place is still to be watched. */
static bool attend(uint32_t place, uint32_t tid, uint64_t own_time)
{
    struct watch *watch = &sampler.watches[place];
    if (!watch->tid) {
        if (is_watched(tid))
            return false;
        sampler.missing |= watch_begin(watch, &modules, tid, place, sampler.period,
                                       sampler.native_period, sampler.avoided);
        return true;
    }
    bool is_main = place == 0;
    sampler.missing |= watch->untimed > LONGEST_UNTIMED ? SPOOL_SOURCE_TIMER : 0;
    return watch_look(watch, own_time) &&
           (is_main || watch->time - watch->last_run < LONGEST_REST ||
            !atomic_exchange(&sampler.is_crowded, false));
}

static bool all_wait(void)
{
    bool one_waits = false;
    for (const struct watch *watch = sampler.watches; watch < sampler.watches + SPOOL_IMAGES;
         watch++) {
        if (watch->tid && !watch->stretch.thread)
            return false;
        one_waits |= watch->tid && (watch->stretch.state == SPOOL_LOCKED ||
                                    watch->stretch.state == SPOOL_READS_PEER);
    }
    return one_waits;
}

static void look_at_all(uint64_t own_time)
{
    for (uint32_t place = 0; place < SPOOL_IMAGES; place++) {
        uint32_t tid = sampler_board.threads[place];
        if (tid && !attend(place, tid, own_time)) {
            watch_end(&sampler.watches[place]);
            sampler_board.threads[place] = 0;
        }
    }
    if (sampler.has_python)
        sampler.missing &= ~(unsigned)SPOOL_SOURCE_TIMER;
    struct spool_sampling sampling = {SPOOL_HEAD(sampling, SPOOL_SAMPLING), settings.sample_rate,
                                      sampler.missing};
    if (sampler.missing != sampler.logged_missing && sample_log_append(&sampling.head))
        sampler.logged_missing = sampler.missing;
}

/* From three to five quarters of the period, so that it does not keep step with a loop. */
static uint64_t next_interval(uint64_t now)
{
    return sampler.period * 3 / 4 + hash_mix(now, 1) % (sampler.period / 2);
}

static void note_sandbox(void)
{
    journal_note("own-seccomp-filter",
                 "host code was not sampled, since a seccomp filter that gpugap could not try out "
                 "might kill the program for that; start gpugap inside the sandbox, on Linux 5.9 "
                 "or later");
}

/* The program may put a filter on all its threads at any time. Even deleting a timer is a call. */
static bool meets_new_filter(const struct proc_file *status)
{
    static char text[SECCOMP_STATUS_BYTES];
    if (!proc_file_read(status, text, sizeof text) || sandbox_status_is_known(text))
        return false;
    peek_turn_to(0);
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        sampler.watches[i].timer.is_open = false;
    note_sandbox();
    return true;
}

/* All that was logged went to an earlier spool or piece. */
static void forget(void)
{
    sample_log_forget();
    modules.count = 0;
    python_frames_forget();
    stack_copy_forget();
}

static bool reset(void)
{
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        watch_forget(&sampler.watches[i]);
    if (!sample_log_append(
            &(struct spool_record){sizeof(struct spool_record), SPOOL_SAMPLER_RESET}))
        return false;
    forget();
    sampler.logged_missing = UINT32_MAX;
    return true;
}

void sampler_define_anew(void)
{
    sampler.must_reset = true;
}

static void sample_until_stopped(const struct proc_file *status)
{
    uint64_t next_refresh = 0, own_time = 0;
    for (uint64_t rest = 0; !doorbell_wait(&sampler.stop, rest);) {
        uint64_t now = clock_ns(CLOCK_REALTIME), began = clock_ns(CLOCK_MONOTONIC);
        if (now > settings.until)
            return;
        uint64_t from = settings.from;
        if (now < from) {
            rest = from - now < LONGEST_WAIT ? from - now : LONGEST_WAIT;
            continue;
        }
        uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID), interval = next_interval(now);
        if (meets_new_filter(status))
            return;
        if (atomic_exchange(&sampler.must_reset, false)) {
            sampler.must_reset = !reset();
            next_refresh = 0;
        }
        if (began >= next_refresh || modules_have_changed(&modules)) {
            modules_refresh(&modules);
            next_refresh = began + MODULES_PERIOD;
        }
        look_at_all(own_time);
        doorbell_ring(&sampler.looked);
        sampler_board.waited += all_wait() ? interval : 0;
        own_time = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;
        uint64_t taken = clock_ns(CLOCK_MONOTONIC) - began;
        rest =
            taken + REST_FACTOR * own_time < interval ? interval - taken : REST_FACTOR * own_time;
    }
}

static void *run(void *unused)
{
    if (sampler.has_run)
        forget();
    sampler.has_run = true;
    modules.program = (struct loaded_program){"/proc/self", (uintptr_t)_r_debug.r_map,
                                              getauxval(AT_PHDR), (uint16_t)getauxval(AT_PHNUM)};
    if (!(settings.avoided_sources & SPOOL_SOURCE_EXTRAS)) {
        pthread_setname_np(pthread_self(), "gpugap-sampler");
        /* With slack, its timer would ride on the program's, and see each sleep just as it ends. */
        prctl(PR_SET_TIMERSLACK, 1);
    }
    if (!(settings.avoided_sources & SPOOL_SOURCE_OWN_FILES))
        proc_files_make_private();
    if ((settings.avoided_sources & SPOOL_SOURCE_MEMORY) || !peek_init())
        sampler.missing |= SPOOL_SOURCE_MEMORY;
    if (sampler.missing & SPOOL_SOURCE_MEMORY)
        sampler.avoided |= SPOOL_SOURCE_TIMER;
    cpu_limits_init();
    struct proc_file status;
    proc_file_open(&status, SECCOMP_STATUS_FILE);
    sample_until_stopped(&status);
    proc_file_close(&status);
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        watch_end(&sampler.watches[i]);
    cpu_limits_deinit();
    doorbell_ring(&sampler.stopped);
    sampler.is_running = false;
    return unused;
}

/*
 * A look does not interrupt its thread. A perf sample does, which in a virtual machine costs that
 * 20 to 60 us. So they are rarer, and much rarer where Python's frames place the time. The odd
 * part keeps them from falling into step with a loop of round length.
 */
static uint64_t native_period_of(uint64_t period, bool has_python_frames)
{
    uint64_t longer = has_python_frames ? 8 * period : 4 * period / 3;
    return (longer < SECOND ? longer : SECOND) + period / 61;
}

/* Python's own frames say where it runs, which is not worth a signal. */
static bool needs_timer(void)
{
    if (sampler.has_python || !settings.cpu_timer || (sampler.avoided & SPOOL_SOURCE_TIMER) ||
        !cpu_timers_interrupt_nothing())
        return false;
    int event =
        sampler.avoided & SPOOL_SOURCE_PERF ? -1 : perf_sampling_open(0, SECOND, PERF_USER_TIME);
    if (event >= 0)
        syscall(SYS_close, event);
    return event < 0;
}

void sampler_start(const struct python *python)
{
    if (settings.sample_rate == 0 || settings.sample_rate > SPOOL_MOST_SAMPLE_RATE ||
        sampler.is_running)
        return;
    if (!sandbox_is_known()) {
        note_sandbox();
        return;
    }
    sampler.looked.rung = sampler.stop.rung = sampler.stopped.rung = 0;
    python_threads_init(python);
    sampler.period = SECOND / settings.sample_rate;
    sampler.native_period = native_period_of(sampler.period, python->layout != NULL);
    sampler.missing = python->is_loaded && !python->layout ? SPOOL_SOURCE_PYTHON : 0;
    sampler.has_python = python->layout != NULL;
    sampler.logged_missing = UINT32_MAX;
    sampler.avoided = settings.avoided_sources;
    if (needs_timer())
        signal_stack_init();
    else
        sampler.avoided |= SPOOL_SOURCE_TIMER;
    sampler.is_on = sampler.is_running = true;
    sampler_watch((uint32_t)getpid());
    if (!thread_start(run, NULL))
        sampler.is_on = sampler.is_running = false;
}

void sampler_wait_for_first_look(void)
{
    if (sampler.is_running)
        doorbell_wait(&sampler.looked, PATIENCE);
}

void sampler_stop(void)
{
    if (!atomic_exchange(&sampler.is_on, false))
        return;
    doorbell_ring(&sampler.stop);
    doorbell_wait(&sampler.stopped, PATIENCE);
}
