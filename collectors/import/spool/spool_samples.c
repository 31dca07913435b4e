#include "spool_samples.h"

#include "collectors/import/symbols/sampled_stack.h"
#include "collectors/sampling_sources.h"

/* More samples in a row than this are not held back for the copy that follows them. */
enum { MOST_WAITING = 1 << 14 };

static uint32_t stack_of(struct spool_samples *samples, uint64_t native, uint64_t python,
                         uint64_t call)
{
    const uint64_t key[] = {native, python, call};
    size_t known = samples->stacks.count;
    struct named_stack *row = TABLE_ROW(&samples->stacks, &key);
    if (samples->stacks.count > known) {
        CLEANUP(thread_stack_deinit) struct thread_stack stack = {0};
        spool_sites_name(samples->sites, native, python, samples->symbolizer, &stack);
        row->stack =
            sampled_stack_add(&stack, spool_sites_text(samples->sites, call), samples->trace);
    }
    return row->stack;
}

/*
 * The frames that both stacks have. Where they part at two lines of one function, the time was
 * spent in that function, and is given to the first.
 */
static uint32_t common_stack(const struct trace *trace, uint32_t before, uint32_t after)
{
    const struct frame *frames = trace->frames.items;
    while (before != after) {
        const struct frame *one = &frames[before], *other = &frames[after];
        if (before && after && one->caller == other->caller && one->function == other->function)
            return before;
        if (before > after)
            before = one->caller;
        else
            after = other->caller;
    }
    return before;
}

static void place_waiting(struct spool_samples *samples, struct imaged_thread *thread,
                          uint64_t next_copy)
{
    if (thread->waiting.count == 0)
        return;
    uint32_t before = stack_of(samples, thread->last_copy, 0, 0);
    uint32_t stack = common_stack(samples->trace, before, stack_of(samples, next_copy, 0, 0));
    ARRAY_EACH (sample, &thread->waiting) {
        sample->stack = stack;
        *ARRAY_PUSH(&samples->trace->samples) = *sample;
    }
    thread->waiting.count = 0;
}

void spool_samples_copy(struct spool_samples *samples, const struct spool_stack_copy *copy,
                        const char *changes, size_t size)
{
    if (copy->image >= SPOOL_IMAGES)
        return;
    CLEANUP(array_deinit) struct native_frames frames = {0};
    spool_unwinder_walk(&samples->unwinder, copy, changes, size, samples->symbolizer, &frames);
    uint64_t id = 0;
    ARRAY_EACH (frame, &frames.all)
        id = (id ^ frame->module ^ frame->offset ^ id >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    if (id)
        spool_sites_define_stack(samples->sites, id, frames.all.items,
                                 frames.all.count * sizeof *frames.all.items);
    place_waiting(samples, &samples->threads[copy->image], id);
    samples->threads[copy->image].last_copy = id;
}

void spool_samples_add(struct spool_samples *samples, const struct spool_sample *record,
                       uint32_t process)
{
    static const enum activity activities[] = {
        [SPOOL_RUNNING] = ACTIVITY_RUNNING,      [SPOOL_COLLECTING] = ACTIVITY_GC,
        [SPOOL_WANTS_GIL] = ACTIVITY_GIL,        [SPOOL_WANTS_CPU] = ACTIVITY_CPU,
        [SPOOL_LOCKED] = ACTIVITY_LOCK,          [SPOOL_SLEEPING] = ACTIVITY_SLEEP,
        [SPOOL_READS_FILE] = ACTIVITY_FILE_READ, [SPOOL_WRITES_FILE] = ACTIVITY_FILE_WRITE,
        [SPOOL_READS_PEER] = ACTIVITY_PEER_READ, [SPOOL_WRITES_PEER] = ACTIVITY_PEER_WRITE,
        [SPOOL_BLOCKED] = ACTIVITY_BLOCKED};
    struct trace *trace = samples->trace;
    struct imaged_thread *thread = &samples->threads[record->image % SPOOL_IMAGES];
    bool wants_cpu = record->state == SPOOL_WANTS_CPU;
    struct sample sample = {
        .start = (int64_t)record->start,
        .end = (int64_t)record->end,
        .thread = trace_thread(trace, process, record->thread),
        .weight = record->weight,
        .stack = stack_of(samples, record->native == SPOOL_LAST_COPY ? thread->last_copy : 0,
                          record->python_stack, wants_cpu ? 0 : record->detail),
        .holder = stack_of(samples, 0, record->holder_stack, 0),
        .reason = wants_cpu
                      ? names_add(&trace->names, spool_sites_text(samples->sites, record->detail))
                      : 0,
        .activity =
            record->state < COUNT_OF(activities) ? activities[record->state] : ACTIVITY_UNSEEN};
    if (record->native == SPOOL_IN_KERNEL && thread->waiting.count < MOST_WAITING)
        *ARRAY_PUSH(&thread->waiting) = sample;
    else
        *ARRAY_PUSH(&trace->samples) = sample;
}

void spool_samples_finish(struct spool_samples *samples)
{
    for (struct imaged_thread *thread = samples->threads; thread < samples->threads + SPOOL_IMAGES;
         thread++) {
        place_waiting(samples, thread, thread->last_copy);
        array_deinit(&thread->waiting);
    }
    for (const struct sampling_source *source = sampling_sources; source->name; source++)
        if (samples->missing & source->bit)
            trace_note(samples->trace, source->code, "sampling lacked %s, so %s; %s", source->name,
                       source->loss, source->remedy);
    spool_unwinder_deinit(&samples->unwinder);
    table_deinit(&samples->stacks);
}
