#include "spool_extents.h"

/* A thread that spins in a sync looks like any running one, unless it has a native stack. */
void spool_extents_see(struct spool_extents *extents, const struct sample *sample,
                       uint64_t python_stack, enum whereabouts place)
{
    extents->last_sample = max64(extents->last_sample, sample->end);
    if (extents->span.from == extents->span.cuda_start || extents->span.is_block)
        return;
    struct first_samples *first = TABLE_ROW(&extents->threads, &sample->thread);
    first->are_over |= first->python_stack && python_stack && python_stack != first->python_stack;
    if (first->are_over)
        return;
    first->python_stack = python_stack ? python_stack : first->python_stack;
    first->are_over = place == PLACE_OUTSIDE;
    first->in_cuda_until = place == PLACE_IN_CUDA ? sample->end : first->in_cuda_until;
    first->unsure_until = place == PLACE_UNSURE ? sample->end : 0;
}

bool spool_extents_are_timed(const struct spool_extents *extents)
{
    const struct spool_span *span = &extents->span;
    return span->is_timed && span->from < (span->until ? span->until : (uint64_t)TIME_LIMIT);
}

static void add(struct trace *trace, enum extent_kind kind, uint32_t thread, uint64_t start,
                int64_t end)
{
    if (start < (uint64_t)end)
        *ARRAY_PUSH(&trace->extents) = (struct extent){(int64_t)start, end, thread, kind};
}

void spool_extents_finish(struct spool_extents *extents, uint32_t main_thread, bool was_killed,
                          struct trace *trace)
{
    const struct spool_span *span = &extents->span;
    int64_t end = span->until                          ? (int64_t)span->until
                  : was_killed && extents->last_sample ? extents->last_sample
                                                       : TIME_LIMIT;
    bool is_late = span->from > span->cuda_start;
    if (span->cuda_start)
        add(trace, EXTENT_CUDA, main_thread, span->cuda_start, end);
    if (span->is_block)
        add(trace, EXTENT_BLOCK, main_thread, span->from, end);
    if (spool_extents_are_timed(extents))
        add(trace, is_late ? EXTENT_CAPTURED : EXTENT_RECORDED, main_thread, span->from, end);
    if (spool_extents_are_timed(extents) && is_late && !extents->threads.count)
        add(trace, EXTENT_UNSEEN_CALL, main_thread, span->from, end);
    ARRAY_EACH (first, &extents->threads)
        add(trace, EXTENT_UNSEEN_CALL, first->thread, span->from,
            max64(first->in_cuda_until, first->unsure_until));
    table_deinit(&extents->threads);
}
