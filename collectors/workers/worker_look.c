#include "worker_look.h"

#include <fcntl.h>
#include <stdio.h>

#include "collectors/guest/sampler/peek.h"
#include "collectors/guest/sampler/python_threads.h"
#include "collectors/guest/sampler/sample_log.h"
#include "waits.h"
#include "worker_spool.h"

/* A perf sample costs its thread up to 60 us in a virtual machine, so this keeps that near 1%. */
#define NATIVE_PERIOD (5300 * MILLISECOND / 1000)
#define MODULES_PERIOD (5 * SECOND)
#define LONGEST_PART (100 * MILLISECOND) /* of a stretch, that a sudden end may lose */
/* With hundreds of threads, rounds come up to 1.25 s apart. Time beyond this stays unseen. */
#define LONGEST_WEIGHT (1500 * MILLISECOND)
/* Their pages are locked, and come out of an allowance that the user's programs share. */
enum { MOST_RINGS = 16 };
/* The numbers in a schedstat file. */
enum { RUN_TIME, WAIT_TIME, TURNS };

static size_t ring_count;

static const char *read_file(const struct worker_thread *thread, const char *name, char *text,
                             size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", thread->process->record.pid, thread->tid,
             name);
    return proc_file_read_once(path, text, size);
}

static void log_sample(const struct worker_thread *thread, const struct spool_sample *sample)
{
    if (worker_spool_turn_to(&thread->process->record))
        sample_log_append(&sample->head);
}

static enum spool_native log_copy(const struct worker_thread *thread, const struct stack_top *top)
{
    struct worker_process *process = thread->process;
    if (!process->modules)
        process->modules = calloc(1, sizeof *process->modules);
    if (!process->modules || !worker_spool_turn_to(&process->record))
        return SPOOL_NO_COPY;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now >= process->next_refresh || modules_have_changed(process->modules)) {
        process->modules->program = process->program.loaded;
        modules_refresh(process->modules);
        process->next_refresh = now + MODULES_PERIOD;
    }
    return stack_copy_log(process->modules, thread->tid % SPOOL_IMAGES, top) ? SPOOL_LAST_COPY
                                                                             : SPOOL_NO_COPY;
}

/* How many of the bytes are in memory. Past the stack's end, a read could fault a page in. */
static size_t resident_part(uint32_t tid, uintptr_t address, size_t size)
{
    enum { PRESENT_BIT = 63, MOST_PAGES = 8 };
    const size_t page = (size_t)getpagesize();
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/pagemap", tid);
    uint64_t entries[MOST_PAGES] = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    ssize_t got =
        pread(descriptor, entries, sizeof entries, (off_t)(address / page * sizeof entries[0]));
    close(descriptor);
    size_t pages = 0;
    while (got > 0 && pages < MOST_PAGES && entries[pages] >> PRESENT_BIT)
        pages++;
    size_t resident = pages ? pages * page - address % page : 0;
    return resident < size ? resident : size;
}

/* A thread that waits at the same depth in the same code is taken to have come the same way. */
static enum spool_native log_blocked_stack(struct worker_thread *thread,
                                           const struct blocking *blocking)
{
    static uint64_t words[PERF_STACK_BYTES / 8];
    uint64_t place = hash_mix(blocking->sp, blocking->pc);
    if (place == thread->copied_place)
        return SPOOL_AS_BEFORE;
    size_t size =
        peek_some(blocking->sp, words, resident_part(thread->tid, blocking->sp, sizeof words));
    enum spool_native native =
        size ? log_copy(thread, &(struct stack_top){blocking->pc, blocking->sp, 0, words, size / 8})
             : SPOOL_NO_COPY;
    thread->copied_place = native ? place : 0;
    return native;
}

/* The kernel's latest sample stands for each look until its next. */
static enum spool_native log_running_stack(struct worker_thread *thread)
{
    if (!thread->tried_perf && ring_count < MOST_RINGS &&
        !(thread->process->avoided & SPOOL_SOURCE_PERF)) {
        thread->tried_perf = true;
        ring_count += perf_ring_open(&thread->perf, thread->tid, NATIVE_PERIOD, PERF_ALL_TIME) ||
                      perf_ring_open(&thread->perf, thread->tid, NATIVE_PERIOD, PERF_USER_TIME);
    }
    struct stack_top top = {0};
    for (uint64_t time; perf_ring_next(&thread->perf, &time, &top);)
        continue;
    return top.words ? log_copy(thread, &top) : SPOOL_AS_BEFORE;
}

static bool has_written(struct worker_thread *thread)
{
    static const char key[] = "syscw:";
    char text[256];
    const char *found = strstr(read_file(thread, "io", text, sizeof text), key);
    uint64_t before = thread->writes;
    thread->writes = found ? strtoull(found + strlen(key), NULL, 10) : 0;
    return thread->time && thread->writes != before;
}

/* "Running" includes ready to run, so the time that it was only ready is dealt out to the looks. */
static void deal_cpu_wait(struct worker_thread *thread, struct spool_sample *sample)
{
    if (sample->state != SPOOL_RUNNING || thread->cpu_wait < sample->weight)
        return;
    thread->cpu_wait -= sample->weight;
    sample->state = SPOOL_WANTS_CPU;
}

static void find_stack(struct worker_thread *thread, const struct blocking *blocking,
                       struct spool_sample *sample)
{
    python_threads_init(&thread->process->program.python);
    sample->python_stack = python_thread_stack(thread->tid, &thread->python_state);
    python_refine_state(thread->python_state, blocking->futex, sample);
    sample->detail = blocking->call ? sample_log_string(blocking->call) : 0;
    if (!sample->python_stack)
        sample->native = blocking->state == SPOOL_RUNNING ? log_running_stack(thread)
                                                          : log_blocked_stack(thread, blocking);
}

/* Its stack is logged at once with a sample of no length, since threads share images. */
static void begin_stretch(struct worker_thread *thread, const struct blocking *blocking,
                          struct spool_sample sample)
{
    if (sample.state == SPOOL_READS_PEER && !(thread->process->avoided & SPOOL_SOURCE_SOCKETS))
        sample.signs |= wait_signs(thread->tid, blocking);
    thread->deadline = thread->time ? wait_deadline(blocking, thread->time) : 0;
    thread->stretch = sample;
    if (sample.native == SPOOL_LAST_COPY) {
        thread->stretch.native = SPOOL_AS_BEFORE;
        sample.weight = 0;
        log_sample(thread, &sample);
    }
}

static void end_stretch(struct worker_thread *thread, uint64_t now)
{
    thread->stretch.signs |= thread->deadline && thread->deadline <= now ? SPOOL_TIMED_OUT : 0;
    if (thread->stretch.thread)
        log_sample(thread, &thread->stretch);
    thread->stretch.thread = 0;
}

static void extend_stretch(struct worker_thread *thread, uint64_t now)
{
    struct spool_sample *stretch = &thread->stretch;
    stretch->end = now;
    if (stretch->end - stretch->start >= LONGEST_PART) {
        log_sample(thread, stretch);
        stretch->start = stretch->end;
        stretch->signs &= (uint8_t)~SPOOL_WROTE;
    }
}

static void look_closely(struct worker_thread *thread, bool is_sampled_inside, uint64_t now)
{
    char line[256];
    if (!read_file(thread, "syscall", line, sizeof line)[0])
        return;
    peek_turn_to(thread->tid);
    struct blocking blocking = system_call_of(thread->tid, line);
    uint64_t weight = thread->time ? now - thread->time : MILLISECOND;
    struct spool_sample sample = {SPOOL_HEAD(sample, SPOOL_SAMPLE),
                                  .start = now,
                                  .end = now,
                                  .thread = thread->tid,
                                  .weight =
                                      (uint32_t)(weight < LONGEST_WEIGHT ? weight : LONGEST_WEIGHT),
                                  .state = (uint8_t)blocking.state,
                                  .image = thread->tid % SPOOL_IMAGES};
    if (!is_sampled_inside) {
        sample.signs = has_written(thread) ? SPOOL_WROTE : 0;
        find_stack(thread, &blocking, &sample);
        deal_cpu_wait(thread, &sample);
    }
    if (blocking.state != SPOOL_RUNNING)
        begin_stretch(thread, &blocking, sample);
    else if (!is_sampled_inside)
        log_sample(thread, &sample);
}

bool worker_look(struct worker_thread *thread, bool is_sampled_inside)
{
    char text[96], *rest = text;
    if (!thread->schedstat.is_open)
        proc_file_open(&thread->schedstat, "/proc/%u/task/%u/schedstat",
                       thread->process->record.pid, thread->tid);
    if (!proc_file_read(&thread->schedstat, text, sizeof text))
        return false;
    uint64_t counts[TURNS + 1], now = clock_ns(CLOCK_REALTIME);
    for (size_t i = RUN_TIME; i <= TURNS; i++)
        counts[i] = strtoull(rest, &rest, 10);
    bool has_run = memcmp(counts, thread->counts, sizeof counts) != 0;
    thread->cpu_wait =
        thread->time ? thread->cpu_wait + counts[WAIT_TIME] - thread->counts[WAIT_TIME] : 0;
    memcpy(thread->counts, counts, sizeof counts);
    if (thread->stretch.thread && !has_run) {
        extend_stretch(thread, now);
    } else {
        end_stretch(thread, now);
        look_closely(thread, is_sampled_inside, now);
        thread->last_run = has_run ? now : thread->last_run;
    }
    thread->time = now;
    return true;
}

void worker_rest(struct worker_thread *thread)
{
    end_stretch(thread, 0);
    ring_count -= thread->perf.page != NULL;
    perf_ring_close(&thread->perf);
    thread->tried_perf = false;
    thread->time = thread->copied_place = 0;
}
