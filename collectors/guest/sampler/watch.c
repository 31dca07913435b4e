#include "watch.h"

#include <stdlib.h>

#include "collectors/guest/common.h"
#include "collectors/guest/settings.h"
#include "cpu_limits.h"
#include "peek.h"
#include "python_frames.h"
#include "python_threads.h"
#include "sample_log.h"
#include "system_calls.h"

/* A shorter wait for a CPU is the cost of waking up. */
#define LEAST_CPU_WAIT (MILLISECOND / 5)
/* A blocked thread's stretch is logged in parts, so that a crash loses little of it. */
#define LONGEST_PART (100 * MILLISECOND)
/* A late look stands for no more periods than this. The rest of that time stays unseen. */
enum { MOST_PERIODS = 4 };
/* About half a millisecond of them. */
enum { FAULTS_A_SAMPLE = 256 };

static bool read_cpu_time(uint32_t tid, uint64_t *time)
{
    struct timespec used;
    if (clock_gettime(cpu_clock_of(tid), &used) != 0)
        return false;
    *time = (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
    return true;
}

/* The file's second number. */
static uint64_t read_cpu_wait(const struct watch *watch)
{
    char text[96];
    const char *second =
        proc_file_read(&watch->schedstat, text, sizeof text) ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) : watch->cpu_wait;
}

unsigned watch_begin(struct watch *watch, const struct modules *modules, uint32_t tid,
                     uint32_t image, uint64_t period, uint64_t native_period, unsigned avoided)
{
    *watch = (struct watch){.modules = modules,
                            .tid = tid,
                            .image = image,
                            .period = period,
                            .native_period = native_period};
    if (!read_cpu_time(tid, &watch->cpu_time))
        return 0;
    char text[256];
    proc_file_open(&watch->syscall, "/proc/self/task/%u/syscall", tid);
    proc_file_open(&watch->schedstat, "/proc/self/task/%u/schedstat", tid);
    unsigned missing =
        (proc_file_read(&watch->syscall, text, sizeof text) ? 0 : SPOOL_SOURCE_SYSCALL) |
        (proc_file_read(&watch->schedstat, text, sizeof text) ? 0 : SPOOL_SOURCE_SCHEDSTAT);
    if ((avoided & SPOOL_SOURCE_PERF) ||
        !(perf_ring_open(&watch->perf, tid, native_period, PERF_ALL_TIME) ||
          perf_ring_open(&watch->perf, tid, native_period, PERF_USER_TIME)))
        missing |= SPOOL_SOURCE_PERF;
    if (missing & SPOOL_SOURCE_PERF &&
        ((avoided & SPOOL_SOURCE_TIMER) || !cpu_timer_open(&watch->timer, tid, image)))
        missing |= SPOOL_SOURCE_TIMER;
    watch->cpu_wait = read_cpu_wait(watch);
    watch->time = watch->last_run = watch->last_blocked = clock_ns(CLOCK_REALTIME);
    watch->sampled_to = watch->cpu_time;
    return read_cpu_time(tid, &watch->cpu_time) ? missing : 0;
}

static void end_stretch(struct watch *watch)
{
    if (watch->stretch.thread)
        sample_log_append(&watch->stretch.head);
    watch->stretch.thread = 0;
}

void watch_forget(struct watch *watch)
{
    end_stretch(watch);
    watch->under_python = SPOOL_NO_COPY;
}

void watch_end(struct watch *watch)
{
    end_stretch(watch);
    proc_file_close(&watch->syscall);
    proc_file_close(&watch->schedstat);
    cpu_timer_close(&watch->timer);
    perf_ring_close(&watch->perf);
    perf_ring_close(&watch->faults);
    *watch = (struct watch){0};
}

/* One look at a thread. */
struct look {
    struct blocking blocking;
    uint64_t cpu_time;
    bool has_run; /* since the last look */
    struct spool_sample sample;
};

static enum spool_native log_copy(const struct watch *watch, const struct stack_top *top)
{
    return stack_copy_log(watch->modules, watch->image, top) ? SPOOL_LAST_COPY : SPOOL_NO_COPY;
}

/* The kernel counts a wait for a CPU when it ends, which was before the thread's latest run. */
static void log_cpu_wait(struct watch *watch, const struct look *look, uint64_t own_time)
{
    uint64_t total = read_cpu_wait(watch), waited = total - watch->cpu_wait;
    watch->cpu_wait = total;
    if (waited < LEAST_CPU_WAIT + own_time)
        return;
    struct spool_sample sample = look->sample;
    sample.end -= look->cpu_time - watch->cpu_time;
    sample.start =
        sample.end - waited > watch->last_blocked ? sample.end - waited : watch->last_blocked;
    sample.state = SPOOL_WANTS_CPU;
    sample.weight = 0;
    sample.holder_stack = 0;
    sample.detail = cpu_limits_explain(watch->tid);
    sample.native = (watch->perf.page || watch->timer.is_open) && !sample.python_stack
                        ? SPOOL_IN_KERNEL
                        : SPOOL_NO_COPY;
    if (sample.start < sample.end)
        sample_log_append(&sample.head);
}

/* Without Python frames, the kernel's samples are the thread's, each at its own time. */
static void log_native_run(struct watch *watch, struct look *look)
{
    struct spool_sample sample = {SPOOL_HEAD(sample, SPOOL_SAMPLE), .thread = watch->tid,
                                  .weight = (uint32_t)watch->native_period,
                                  .image = (uint8_t)watch->image};
    for (struct stack_top top; perf_ring_next(&watch->perf, &sample.start, &top);) {
        sample.end = sample.start;
        sample.native = log_copy(watch, &top);
        sample_log_append(&sample.head);
        watch->sampled_to = look->cpu_time;
    }
    /* The CPU clock counts the time in the kernel too. Where that is page faults, they place it. */
    bool in_kernel = look->sample.state == SPOOL_RUNNING &&
                     look->cpu_time - watch->sampled_to > watch->native_period * 5 / 4;
    look->sample.native = SPOOL_IN_KERNEL;
    for (struct stack_top top; perf_ring_next(&watch->faults, &sample.start, &top);)
        if (in_kernel && look->sample.native == SPOOL_IN_KERNEL && sample.start >= watch->time)
            look->sample.native = log_copy(watch, &top);
    if (!in_kernel)
        return;
    sample_log_append(&look->sample.head);
    if (!watch->tried_faults && !watch->python_state)
        perf_ring_open(&watch->faults, watch->tid, FAULTS_A_SAMPLE, PERF_FAULTS);
    watch->tried_faults = true;
}

/* Ticks are far apart, so a sample stands for all the CPU time since the last. */
static void log_timed_run(struct watch *watch, struct look *look)
{
    uint64_t run = look->cpu_time - watch->sampled_to;
    struct spool_sample sample = {SPOOL_HEAD(sample, SPOOL_SAMPLE), .thread = watch->tid,
                                  .weight = (uint32_t)(run < SECOND ? run : SECOND),
                                  .image = (uint8_t)watch->image};
    struct stack_top top;
    if (cpu_timer_take(&watch->timer, &sample.start, &top)) {
        sample.end = sample.start;
        sample.native = log_copy(watch, &top);
        sample_log_append(&sample.head);
        watch->sampled_to = look->cpu_time;
    }
    if (cpu_timer_arm(&watch->timer, watch->period / 4))
        return;
    watch->untimed += look->cpu_time - watch->cpu_time;
    watch->sampled_to = look->cpu_time;
    if (look->sample.state == SPOOL_RUNNING)
        sample_log_append(&look->sample.head);
}

/* The kernel's sample is older than the Python stack, and fits only while that stands still. */
static void log_python_run(struct watch *watch, struct look *look)
{
    bool runs = look->blocking.state == SPOOL_RUNNING;
    bool stood_still = look->sample.state == SPOOL_RUNNING &&
                       look->sample.python_stack == watch->python_stack &&
                       look->sample.weight < 2 * watch->period;
    uint64_t time;
    for (struct stack_top top; perf_ring_next(&watch->perf, &time, &top);)
        if (stood_still && !look->sample.native)
            look->sample.native = watch->under_python = log_copy(watch, &top);
    look->sample.native = watch->under_python = stood_still ? watch->under_python : SPOOL_NO_COPY;
    watch->sampled_to = look->cpu_time;
    if (runs)
        sample_log_append(&look->sample.head);
}

static void begin_stretch(struct watch *watch, const struct look *look)
{
    static uint64_t words[SPOOL_IMAGE_WORDS];
    const struct blocking *blocking = &look->blocking;
    watch->stretch = look->sample;
    watch->stretch.detail = blocking->call ? sample_log_string(blocking->call) : 0;
    watch->stretch.native = watch->under_python = SPOOL_NO_COPY;
    /* Under Python frames, only the way from there to the call is wanted. */
    size_t size = look->sample.python_stack ? sizeof words / 8 : sizeof words;
    struct stack_top top = {blocking->pc, blocking->sp, 0, words,
                            peek_stack(0, blocking->sp, words, size) / sizeof words[0]};
    uint64_t after;
    if (top.count && read_cpu_time(watch->tid, &after) && after == look->cpu_time)
        watch->stretch.native = log_copy(watch, &top);
}

static void extend_stretch(struct watch *watch, uint64_t now)
{
    struct spool_sample *stretch = &watch->stretch;
    stretch->end = now;
    if (stretch->end - stretch->start >= LONGEST_PART) {
        sample_log_append(&stretch->head);
        stretch->start = stretch->end;
    }
}

static bool take_look(struct watch *watch, struct look *look)
{
    char line[256];
    if (!read_cpu_time(watch->tid, &look->cpu_time))
        return false;
    look->has_run = look->cpu_time != watch->cpu_time;
    if (proc_file_read(&watch->syscall, line, sizeof line)) {
        look->blocking =
            system_call_of(settings.avoided_sources & SPOOL_SOURCE_EXTRAS ? 0 : watch->tid, line);
    } else {
        /* Then only the clock tells: it ran for most of the time, or it did not. */
        bool runs = (look->cpu_time - watch->cpu_time) * 2 > clock_ns(CLOCK_REALTIME) - watch->time;
        look->blocking = (struct blocking){.state = runs ? SPOOL_RUNNING : SPOOL_BLOCKED};
    }
    uint64_t now = clock_ns(CLOCK_REALTIME), most = MOST_PERIODS * watch->period;
    look->sample = (struct spool_sample){
        SPOOL_HEAD(sample, SPOOL_SAMPLE),
        .start = now,
        .end = now,
        .python_stack = look->has_run || !watch->stretch.thread
                            ? python_thread_stack(watch->tid, &watch->python_state)
                            : watch->stretch.python_stack,
        .thread = watch->tid,
        .weight = (uint32_t)(now - watch->time < most ? now - watch->time : most),
        .state = (uint8_t)look->blocking.state,
        .image = (uint8_t)watch->image};
    python_refine_state(watch->python_state, look->blocking.futex, &look->sample);
    return true;
}

bool watch_look(struct watch *watch, uint64_t own_time)
{
    struct look look;
    if (!take_look(watch, &look))
        return false;
    bool is_blocked = look.blocking.state != SPOOL_RUNNING;
    if (look.has_run || !is_blocked || look.sample.holder_stack != watch->stretch.holder_stack)
        end_stretch(watch);
    if (look.has_run) {
        log_cpu_wait(watch, &look, own_time);
        if (watch->timer.is_open)
            log_timed_run(watch, &look);
        else if (watch->perf.page && !look.sample.python_stack && !watch->python_stack)
            log_native_run(watch, &look);
        else
            log_python_run(watch, &look);
        watch->last_run = look.sample.end;
    }
    if (watch->stretch.thread)
        extend_stretch(watch, look.sample.end);
    else if (is_blocked)
        begin_stretch(watch, &look);
    watch->time = look.sample.end;
    watch->last_blocked = is_blocked ? watch->time : watch->last_blocked;
    watch->cpu_time = look.cpu_time;
    watch->python_stack = look.sample.python_stack;
    return true;
}
