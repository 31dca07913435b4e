/* trace_finish: puts rows in order, and sets the unusable ones aside. */
#include "clock_skew.h"
#include "join.h"
#include "overheads.h"
#include "src/base/sort.h"
#include "stacks.h"

static void clamp_times(int64_t *start, int64_t *end)
{
    *start = max64(-TIME_LIMIT, min64(*start, TIME_LIMIT));
    *end = max64(*start, min64(*end, TIME_LIMIT));
}

static int compare_names(const struct trace *trace, uint32_t a, uint32_t b)
{
    return a == b ? 0 : strcmp(trace_name(trace, a), trace_name(trace, b));
}

/* Ties are broken by content, never by index, since indexes follow the order of arrival. */
static int compare_operations(const void *left, const void *right, const void *context)
{
    const struct trace *trace = context;
    const struct operation *a = left, *b = right;
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->end, b->end);
    ORDER_BY(a->correlation, b->correlation);
    const struct stream *stream_a = operation_stream(trace, a),
                        *stream_b = operation_stream(trace, b);
    ORDER_BY(trace->processes.items[stream_a->process].pid,
             trace->processes.items[stream_b->process].pid);
    ORDER_BY(stream_a->id, stream_b->id);
    const struct operation_type *type_a = operation_type(trace, a),
                                *type_b = operation_type(trace, b);
    ORDER_BY(type_a->kind, type_b->kind);
    ORDER_BY(type_a->direction, type_b->direction);
    ORDER_BY(a->amount, b->amount);
    return compare_names(trace, type_a->name, type_b->name);
}

/* Of two calls over the same time, the runtime's is the outer: "cuda" sorts after "cuX". */
static int compare_calls(const void *left, const void *right, const void *context)
{
    const struct trace *trace = context;
    const struct call *a = left, *b = right;
    ORDER_BY(a->start, b->start);
    /* An empty call at another's start, as coarse clocks give, comes before it and not inside. */
    ORDER_BY(a->end > a->start, b->end > b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(a->correlation, b->correlation);
    return strcmp(call_name(trace, b), call_name(trace, a));
}

static int compare_ranges(const void *left, const void *right, const void *context)
{
    const struct range *a = left, *b = right;
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(compare_names(context, a->domain, b->domain), 0);
    return compare_names(context, a->name, b->name);
}

/* Of two that start together, the longer is first, and so is the one that is kept. */
static int compare_samples(const void *left, const void *right, const void *context)
{
    const struct sample *a = left, *b = right;
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(b->activity, a->activity);
    ORDER_BY(b->weight, a->weight);
    return compare_stacks(context, a->stack, b->stack);
}

COMPARE(compare_overheads, struct overhead)
{
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(a->kind, b->kind);
    return 0;
}

static int compare_exchanges(const void *left, const void *right, const void *context)
{
    const struct exchange *a = left, *b = right;
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->correlation, b->correlation);
    ORDER_BY(a->number, b->number);
    ORDER_BY(a->peer, b->peer);
    return compare_names(context, a->name, b->name);
}

COMPARE(compare_marks, struct untraced_mark)
{
    ORDER_BY(a->traced, b->traced);
    ORDER_BY(a->pid, b->pid);
    return 0;
}

typedef uint32_t group_fn(const void *row, const struct trace *trace);

static uint32_t device_of_operation(const void *row, const struct trace *trace)
{
    return operation_stream(trace, row)->device;
}

static uint32_t thread_of_call(const void *row, const struct trace *trace)
{
    (void)trace;
    return ((const struct call *)row)->thread;
}

static uint32_t thread_of_range(const void *row, const struct trace *trace)
{
    (void)trace;
    return ((const struct range *)row)->thread;
}

static uint32_t thread_of_sample(const void *row, const struct trace *trace)
{
    (void)trace;
    return ((const struct sample *)row)->thread;
}

/*
 * Gathers each group's rows, then sorts each group, which arrives nearly in order. The largest
 * group stays in the array, so the usual trace, with one busy thread, needs next to no spare
 * memory.
 */
static void sort_in_groups(struct array *rows, size_t size, size_t group_count, group_fn *group_of,
                           compare_fn *compare, const struct trace *trace)
{
    char *items = rows->items;
    OWNED size_t *starts = allocate(group_count + 1, sizeof *starts);
    for (size_t i = 0; i < rows->count; i++)
        starts[group_of(items + i * size, trace) + 1]++;
    size_t largest = 0, largest_count = 0;
    for (size_t group = 0; group < group_count; group++) {
        if (starts[group + 1] > largest_count) {
            largest = group;
            largest_count = starts[group + 1];
        }
        starts[group + 1] += starts[group];
    }
    if (largest_count < rows->count) {
        OWNED char *others = reallocate(NULL, rows->count - largest_count, size);
        OWNED size_t *filled = allocate(group_count, sizeof *filled);
        for (size_t i = 0; i < rows->count; i++) {
            size_t group = group_of(items + i * size, trace), at = filled[group]++;
            if (group == largest)
                memmove(items + at * size, items + i * size, size);
            else
                memcpy(others + (starts[group] - (group > largest ? largest_count : 0) + at) * size,
                       items + i * size, size);
        }
        size_t before = starts[largest] * size;
        memmove(items + before, items, largest_count * size);
        memcpy(items, others, before);
        memcpy(items + starts[largest + 1] * size, others + before,
               (rows->count - starts[largest + 1]) * size);
    }
    for (size_t group = 0; group < group_count && items; group++)
        sort_items(items + starts[group] * size, starts[group + 1] - starts[group], size, compare,
                   trace);
}

static bool is_timed(const struct operation *operation)
{
    return operation->end >= operation->start && (operation->start || operation->end);
}

static void order_operations(struct trace *trace)
{
    size_t kept = 0;
    ARRAY_EACH (operation, &trace->operations) {
        if (!is_timed(operation)) {
            *ARRAY_PUSH(&trace->untimed_operations) = *operation;
        } else {
            clamp_times(&operation->start, &operation->end);
            trace->operations.items[kept++] = *operation;
        }
    }
    trace->operations.count = kept;
    sort_in_groups(&trace->operations.raw, sizeof(struct operation), trace->devices.count,
                   device_of_operation, compare_operations, trace);
}

static bool lies_inside(const struct call *inner, const struct call *outer)
{
    return inner->thread == outer->thread && inner->start < outer->end && inner->end <= outer->end;
}

static void order_calls(struct trace *trace)
{
    ARRAY_EACH (call, &trace->calls)
        clamp_times(&call->start, &call->end);
    sort_in_groups(&trace->calls.raw, sizeof(struct call), trace->threads.count, thread_of_call,
                   compare_calls, trace);
    uint32_t kept = 0;
    ARRAY_EACH (call, &trace->calls) {
        if (kept > 0 && lies_inside(call, &trace->calls.items[kept - 1])) {
            *ARRAY_PUSH(&trace->nested_calls) = *call;
            continue;
        }
        struct thread *thread = &trace->threads.items[call->thread];
        if (thread->first_call == thread->end_call)
            thread->first_call = kept;
        trace->calls.items[kept++] = *call;
        thread->end_call = kept;
    }
    trace->calls.count = kept;
}

int64_t trace_first_moment(const struct trace *trace)
{
    int64_t first = TIME_LIMIT;
    ARRAY_EACH (operation, &trace->operations)
        if (is_timed(operation))
            first = min64(first, operation->start);
    ARRAY_EACH (call, &trace->calls)
        first = min64(first, call->start);
    ARRAY_EACH (extent, &trace->extents)
        if (extent_is_judged(extent))
            first = min64(first, extent->start);
    ARRAY_EACH (range, &trace->ranges)
        first = min64(first, range->start);
    return max64(first, -TIME_LIMIT);
}

static int64_t last_moment(const struct trace *trace)
{
    int64_t last = -TIME_LIMIT;
    ARRAY_EACH (operation, &trace->operations)
        last = max64(last, operation->end);
    ARRAY_EACH (thread, &trace->threads)
        if (thread->first_call < thread->end_call)
            last = max64(last, trace->calls.items[thread->end_call - 1].end);
    ARRAY_EACH (range, &trace->ranges)
        last = max64(last, range->end < TIME_LIMIT ? range->end : range->start);
    return last;
}

static void order_ranges(struct trace *trace)
{
    ARRAY_EACH (range, &trace->ranges)
        clamp_times(&range->start, &range->end);
    if (trace->facts.origin >= TIME_LIMIT || trace->facts.origin < -TIME_LIMIT) {
        int64_t first = trace_first_moment(trace);
        trace->facts.origin = first < TIME_LIMIT ? first : 0;
    }
    int64_t last = last_moment(trace);
    ARRAY_EACH (range, &trace->ranges)
        range->end = min64(range->end, last);
    sort_in_groups(&trace->ranges.raw, sizeof(struct range), trace->threads.count, thread_of_range,
                   compare_ranges, trace);
    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        struct thread *thread = &trace->threads.items[trace->ranges.items[i].thread];
        if (thread->first_range == thread->end_range)
            thread->first_range = i;
        thread->end_range = i + 1;
    }
}

static bool continues(const struct sample *last, const struct sample *next)
{
    return last->end == next->start && last->activity == next->activity &&
           last->stack == next->stack && last->holder == next->holder &&
           last->reason == next->reason && last->weight == next->weight &&
           last->signs == next->signs;
}

/* Where two overlap, the one that began first has the time. */
static void order_samples(struct trace *trace, struct array *rows)
{
    struct sample *all = rows->items;
    for (size_t at = 0; at < rows->count; at++)
        clamp_times(&all[at].start, &all[at].end);
    sort_in_groups(rows, sizeof *all, trace->threads.count, thread_of_sample, compare_samples,
                   trace);
    all = rows->items;
    size_t kept = 0;
    for (size_t at = 0; at < rows->count; at++) {
        struct sample *sample = &all[at], *last = kept && all[kept - 1].thread == sample->thread
                                                      ? &all[kept - 1]
                                                      : NULL;
        if ((last && sample->end <= last->end) || (sample->start == sample->end && !sample->weight))
            continue;
        if (last)
            sample->start = max64(sample->start, last->end);
        if (last && continues(last, sample))
            last->end = sample->end;
        else
            all[kept++] = *sample;
    }
    rows->count = kept;
}

/* A thread is sampled from inside only from its first call on, and may have worked before that. */
static void adopt_worker_samples(struct trace *trace)
{
    OWNED int64_t *first = allocate(trace->threads.count, sizeof *first);
    for (size_t thread = 0; thread < trace->threads.count; thread++)
        first[thread] =
            trace->threads.items[thread].first_call < trace->threads.items[thread].end_call
                ? TIME_LIMIT
                : INT64_MIN;
    ARRAY_EACH (sample, &trace->samples)
        first[sample->thread] = min64(first[sample->thread], sample->start);
    ARRAY_EACH (sample, &trace->worker_samples)
        if (sample->end < first[sample->thread] &&
            (sample->stack || sample->activity == ACTIVITY_RUNNING)) {
            *ARRAY_PUSH(&trace->samples) = *sample;
            ARRAY_LAST(&trace->samples)->signs = 0;
        }
}

void trace_order_samples(struct trace *trace)
{
    adopt_worker_samples(trace);
    order_samples(trace, &trace->samples.raw);
    order_samples(trace, &trace->worker_samples.raw);
    uint32_t own = 0, other = 0;
    for (uint32_t row = 0; row < trace->threads.count; row++) {
        struct thread *thread = &trace->threads.items[row];
        thread->first_sample = own;
        thread->first_worker_sample = other;
        while (own < trace->samples.count && trace->samples.items[own].thread == row)
            own++;
        while (other < trace->worker_samples.count &&
               trace->worker_samples.items[other].thread == row)
            other++;
        thread->end_sample = own;
        thread->end_worker_sample = other;
    }
}

/* Each rank that shares a GPU is judged by its own work. Processes with no rank stay together. */
static void part_ranks(struct trace *trace)
{
    struct share {
        struct share_key {
            uint32_t device;
            int32_t rank;
        } key;
        uint32_t row;
    };
    CLEANUP(table_deinit) TABLE(struct share) shares = {0};
    OWNED bool *is_taken = allocate(trace->devices.count, sizeof *is_taken);
    ARRAY_EACH (stream, &trace->streams) {
        struct share_key key = {stream->device, trace->processes.items[stream->process].rank};
        size_t known = shares.count;
        struct share *share = TABLE_ROW(&shares, &key);
        if (shares.count > known) {
            struct device copy = trace->devices.items[key.device];
            share->row = is_taken[key.device] ? (uint32_t)trace->devices.count : key.device;
            if (is_taken[key.device])
                *ARRAY_PUSH(&trace->devices) = copy;
            is_taken[key.device] = true;
        }
        stream->device = share->row;
    }
}

void trace_finish(struct trace *trace)
{
    part_ranks(trace);
    ARRAY_EACH (thread, &trace->threads)
        *thread = (struct thread){.tid = thread->tid, .process = thread->process};
    order_operations(trace);
    order_calls(trace);
    ARRAY_EACH (link, &trace->links)
        clamp_times(&link->of.time, &link->of.time);
    ARRAY_EACH (ends, &trace->copy_ends)
        clamp_times(&ends->of.time, &ends->of.time);
    trace_join_to_calls(trace);
    ARRAY_EACH (mark, &trace->untraced_marks) {
        clamp_times(&mark->traced, &mark->traced);
        clamp_times(&mark->untraced, &mark->untraced);
    }
    ARRAY_SORT(&trace->untraced_marks, compare_marks, NULL);
    if (clock_skew_remove(trace))
        order_operations(trace);
    ARRAY_EACH (exchange, &trace->exchanges)
        clamp_times(&exchange->start, &exchange->end);
    ARRAY_SORT(&trace->exchanges, compare_exchanges, trace);
    ARRAY_EACH (extent, &trace->extents) {
        clamp_times(&extent->start, &extent->start);
        clamp_times(&extent->end, &extent->end);
    }
    order_ranges(trace);
    trace_order_samples(trace);
    ARRAY_EACH (overhead, &trace->overheads)
        clamp_times(&overhead->start, &overhead->end);
    overheads_place(trace);
    ARRAY_SORT(&trace->overheads, compare_overheads, NULL);
}
