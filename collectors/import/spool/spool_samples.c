#include "spool_samples.h"

#include "collectors/import/symbols/sampled_stack.h"
#include "collectors/sampling_sources.h"

/* A forked worker of multiprocessing still has its parent's frames, which are none of its work. */
static void drop_inherited(struct thread_stack *stack)
{
    for (size_t at = 0; at < stack->python.all.count; at++)
        if (strcmp(stack->python.all.items[at].function, "_bootstrap") == 0 &&
            ends_with(stack->python.all.items[at].file, "/process.py"))
            stack->python.all.count = at + 1;
}

struct neighbour spool_samples_stack(struct spool_samples *samples, uint64_t native,
                                     uint64_t python, uint64_t call)
{
    const uint64_t key[] = {native, python, call};
    size_t known = samples->stacks.count;
    struct named_stack *row = TABLE_ROW(&samples->stacks, &key);
    if (samples->stacks.count > known) {
        CLEANUP(thread_stack_deinit) struct thread_stack stack = {0};
        spool_sites_name(samples->sites, native, python, samples->symbolizer, &stack);
        if (samples->are_of_workers)
            drop_inherited(&stack);
        row->found = (struct neighbour){
            sampled_stack_add(&stack, spool_sites_text(samples->sites, call), samples->trace),
            stack.has_hidden};
    }
    return row->found;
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
    samples->threads[copy->image].last_copy = id;
}

/* CUDA waits by spinning, or by sleeping on a lock or a descriptor of the driver's. */
static enum whereabouts whereabouts_of(const struct spool_sample *record, struct neighbour found)
{
    if (record->native == SPOOL_LAST_COPY)
        return found.is_in_cuda ? PLACE_IN_CUDA : PLACE_OUTSIDE;
    bool may_wait = record->state == SPOOL_RUNNING || record->state == SPOOL_WANTS_CPU ||
                    record->state == SPOOL_LOCKED || record->state == SPOOL_READS_PEER ||
                    record->state == SPOOL_BLOCKED;
    return may_wait ? PLACE_UNSURE : PLACE_OUTSIDE;
}

enum activity spool_activity(unsigned state)
{
    static const enum activity activities[] = {
        [SPOOL_RUNNING] = ACTIVITY_RUNNING,      [SPOOL_COLLECTING] = ACTIVITY_GC,
        [SPOOL_WANTS_GIL] = ACTIVITY_GIL,        [SPOOL_WANTS_CPU] = ACTIVITY_CPU,
        [SPOOL_LOCKED] = ACTIVITY_LOCK,          [SPOOL_SLEEPING] = ACTIVITY_SLEEP,
        [SPOOL_READS_FILE] = ACTIVITY_FILE_READ, [SPOOL_WRITES_FILE] = ACTIVITY_FILE_WRITE,
        [SPOOL_READS_PEER] = ACTIVITY_PEER_READ, [SPOOL_WRITES_PEER] = ACTIVITY_PEER_WRITE,
        [SPOOL_BLOCKED] = ACTIVITY_BLOCKED};
    return state < COUNT_OF(activities) ? activities[state] : ACTIVITY_UNSEEN;
}

void spool_samples_add(struct spool_samples *samples, const struct spool_sample *record,
                       uint32_t process)
{
    struct trace *trace = samples->trace;
    struct imaged_thread *thread = &samples->threads[record->image % SPOOL_IMAGES];
    bool wants_cpu = record->state == SPOOL_WANTS_CPU;
    struct neighbour found =
        spool_samples_stack(samples, record->native == SPOOL_LAST_COPY ? thread->last_copy : 0,
                            record->python_stack, wants_cpu ? 0 : record->detail);
    struct sample sample = {
        .start = (int64_t)record->start,
        .end = (int64_t)record->end,
        .thread = trace_thread(trace, process, record->thread),
        .weight = record->weight,
        .stack = wants_cpu && record->native ? thread->kernel.last.stack : found.stack,
        .holder = spool_samples_stack(samples, 0, record->holder_stack, 0).stack,
        .reason = wants_cpu
                      ? names_add(&trace->names, spool_sites_text(samples->sites, record->detail))
                      : 0,
        .activity = spool_activity(record->state)};
    spool_extents_see(&samples->extents, &sample, record->python_stack,
                      whereabouts_of(record, found));
    if (record->native == SPOOL_IN_KERNEL && !wants_cpu) {
        kernel_time_add(&thread->kernel, &sample, trace);
        return;
    }
    if (record->native == SPOOL_LAST_COPY)
        kernel_time_pass(&thread->kernel, record->python_stack ? (struct neighbour){0} : found,
                         trace);
    *ARRAY_PUSH(&trace->samples) = sample;
}

void spool_samples_finish(struct spool_samples *samples)
{
    for (size_t i = 0; i < SPOOL_IMAGES; i++)
        kernel_time_finish(&samples->threads[i].kernel, samples->trace);
    for (const struct sampling_source *source = sampling_sources; source->name; source++)
        if (samples->missing & source->bit)
            trace_note(samples->trace, source->code, "sampling lacked %s, so %s; %s", source->name,
                       source->loss, source->remedy);
    spool_unwinder_deinit(&samples->unwinder);
    table_deinit(&samples->stacks);
}
