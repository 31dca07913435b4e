#include "join.h"

#include "src/base/sort.h"

/*
 * All calls by process, correlation id and time. Ids wrap, and repeat between processes, so a
 * record belongs to the call with its id that is nearest in time. Numbers past `calls` mean nested
 * calls.
 */
struct call_index {
    const struct trace *trace;
    uint32_t *order;
    size_t count, finger;
};

static const struct call *indexed_call(const struct trace *trace, uint32_t number)
{
    return number < trace->calls.count ? &trace->calls.items[number]
                                       : &trace->nested_calls.items[number - trace->calls.count];
}

static int compare_to_reference(const struct trace *trace, uint32_t number,
                                const struct call_reference *reference)
{
    const struct call *call = indexed_call(trace, number);
    ORDER_BY(call_process(trace, call), reference->process);
    ORDER_BY(call->correlation, reference->correlation);
    ORDER_BY(call->start, reference->time);
    return 0;
}

static int compare_indexed(const void *left, const void *right, const void *context)
{
    const struct call *b = indexed_call(context, *(const uint32_t *)right);
    struct call_reference reference = {b->start, call_process(context, b), b->correlation};
    return compare_to_reference(context, *(const uint32_t *)left, &reference);
}

static int64_t key_of_indexed(uint32_t number, const void *trace)
{
    const struct call *call = indexed_call(trace, number);
    return (int64_t)call_process(trace, call) << 32 | call->correlation;
}

/* The first position that sorts after `reference`, searched for outwards from the last answer. */
static size_t position_after(struct call_index *index, const struct call_reference *reference)
{
    size_t low = index->finger, high = low;
    for (size_t step = 1;
         low > 0 && compare_to_reference(index->trace, index->order[low - 1], reference) > 0;
         step *= 2) {
        high = low - 1;
        low = low > step ? low - step : 0;
    }
    for (size_t step = 1; high < index->count &&
                          compare_to_reference(index->trace, index->order[high], reference) <= 0;
         step *= 2) {
        low = high + 1;
        high = high + step < index->count ? high + step : index->count;
    }
    SKIP_WHILE(low, high, compare_to_reference(index->trace, index->order[at], reference) <= 0);
    return index->finger = low;
}

static uint32_t find_call(struct call_index *index, struct call_reference reference)
{
    if (reference.correlation == 0)
        return NONE;
    const struct trace *trace = index->trace;
    size_t after = position_after(index, &reference);
    uint32_t best = NONE;
    int64_t best_distance = INT64_MAX;
    for (size_t at = after ? after - 1 : 0; at <= after && at < index->count; at++) {
        const struct call *call = indexed_call(trace, index->order[at]);
        int64_t distance = max64(call->start - reference.time, reference.time - call->end);
        if (call->correlation == reference.correlation &&
            call_process(trace, call) == reference.process && distance < best_distance) {
            best = index->order[at];
            best_distance = distance;
        }
    }
    if (best == NONE || best < trace->calls.count)
        return best;
    const struct call *nested = indexed_call(trace, best);
    return trace_call_begun_by(trace, nested->thread, nested->start);
}

static void join_to_calls(struct trace *trace)
{
    struct call_index index = {.trace = trace,
                               .count = trace->calls.count + trace->nested_calls.count};
    index.order = reallocate(NULL, index.count, sizeof *index.order);
    for (uint32_t i = 0; i < index.count; i++)
        index.order[i] = i;
    sort_runs(index.order, index.count, key_of_indexed, compare_indexed, trace);
    ARRAY_EACH (operation, &trace->operations)
        operation->launch =
            find_call(&index, (struct call_reference){operation->start,
                                                      operation_stream(trace, operation)->process,
                                                      operation->correlation});
    ARRAY_EACH (link, &trace->links)
        link->call = find_call(&index, link->of);
    ARRAY_EACH (ends, &trace->copy_ends)
        ends->call = find_call(&index, ends->of);
    release(index.order);
}

COMPARE(compare_links, struct link)
{
    ORDER_BY(a->call, b->call);
    ORDER_BY(a->stream_id, b->stream_id);
    ORDER_BY(a->event_id, b->event_id);
    return 0;
}

COMPARE(compare_copy_ends, struct copy_ends)
{
    ORDER_BY(a->call, b->call);
    ORDER_BY(a->source, b->source);
    ORDER_BY(a->destination, b->destination);
    return 0;
}

static void order_links(struct trace *trace)
{
    ARRAY_SORT(&trace->links, compare_links, NULL);
    for (uint32_t i = 0; i < trace->links.count && trace->links.items[i].call != NONE; i++) {
        struct thread *thread =
            &trace->threads.items[trace->calls.items[trace->links.items[i].call].thread];
        if (thread->first_link == thread->end_link)
            thread->first_link = i;
        thread->end_link = i + 1;
    }
}

void trace_join_to_calls(struct trace *trace)
{
    join_to_calls(trace);
    order_links(trace);
    ARRAY_SORT(&trace->copy_ends, compare_copy_ends, NULL);
}
