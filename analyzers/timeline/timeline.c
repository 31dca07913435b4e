#include "timeline.h"

#include "src/base/sort.h"

enum { CHECKPOINT_EVERY = 16 };

static int compare_launches(const void *left, const void *right, const void *context)
{
    const struct timeline *timeline = context;
    const struct operation *a = &timeline->operations[*(const uint32_t *)left];
    const struct operation *b = &timeline->operations[*(const uint32_t *)right];
    ORDER_BY(timeline_launch_time(timeline, a), timeline_launch_time(timeline, b));
    ORDER_BY(a->launch != NONE, b->launch != NONE);
    return a->launch == b->launch ? 0 : compare_call_times(timeline->trace, a->launch, b->launch);
}

static void step(const struct timeline *timeline, struct busy_cursor *cursor)
{
    const struct operation *operation = &timeline->operations[cursor->next++];
    cursor->busy += max64(0, operation->end - max64(cursor->reach, operation->start));
    cursor->reach = max64(cursor->reach, operation->end);
}

void timeline_init(struct timeline *timeline, struct host_index *host, uint32_t device)
{
    static const struct operation no_work[1];
    const struct trace *trace = host->trace;
    const struct device_users *users = &host->users.devices[device];
    size_t count = users->operation_count;
    *timeline = (struct timeline){
        .trace = trace,
        .host = host,
        .device = device,
        .operations = count ? &trace->operations.items[users->first_operation] : no_work,
        .count = count,
        .launch_order = reallocate(NULL, count, sizeof(uint32_t)),
        .uses_device = allocate(trace->processes.count, sizeof(bool))};
    timeline->processes = &users->processes;
    timeline->streams = &users->streams;
    device_index_own_threads(&host->users, timeline->device, &timeline->threads);
    timeline->process_places = allocate(trace->processes.count, sizeof(uint32_t));
    ARRAY_EACH (process, &timeline->processes->rows) {
        timeline->uses_device[*process] = true;
        timeline->process_places[*process] = (uint32_t)(process - timeline->processes->rows.items);
    }
    ARRAY_EACH (extent, &trace->extents)
        if (timeline_has_extent(timeline, extent)) {
            timeline->is_timed |= extent_is_timed(extent);
            timeline->starts_late |=
                extent->kind == EXTENT_CAPTURED || extent->kind == EXTENT_BLOCK;
        }
    doubts_find(timeline);
    struct busy_cursor cursor = *ARRAY_PUSH(&timeline->checkpoints) =
        (struct busy_cursor){.reach = -TIME_LIMIT};
    for (; cursor.next < count; step(timeline, &cursor)) {
        if (cursor.next && cursor.next % CHECKPOINT_EVERY == 0)
            *ARRAY_PUSH(&timeline->checkpoints) = cursor;
        timeline->launch_order[cursor.next] = (uint32_t)cursor.next;
    }
    sort_items(timeline->launch_order, count, sizeof(uint32_t), compare_launches, timeline);
}

void timeline_deinit(struct timeline *timeline)
{
    release(timeline->launch_order);
    release(timeline->uses_device);
    release(timeline->process_places);
    array_deinit(&timeline->threads.rows);
    array_deinit(&timeline->busy_outside);
    array_deinit(&timeline->checkpoints);
    doubts_deinit(&timeline->doubts);
    intervals_deinit(&timeline->window);
}

size_t timeline_launched_from(const struct timeline *timeline, size_t low, int64_t time)
{
    size_t high = low;
    for (size_t stride = 1;
         high < timeline->count &&
         timeline_launch_time(timeline, timeline_launched(timeline, high)) < time;
         stride *= 2) {
        low = high + 1;
        high = high + stride < timeline->count ? high + stride : timeline->count;
    }
    SKIP_WHILE(low, high, timeline_launch_time(timeline, timeline_launched(timeline, at)) < time);
    return low;
}

int64_t timeline_busy_before(const struct timeline *timeline, struct busy_cursor *cursor,
                             int64_t time)
{
    const struct operation *operations = timeline->operations;
    size_t far = cursor->next + CHECKPOINT_EVERY;
    if (cursor->next == 0 || operations[cursor->next - 1].start > time ||
        (far < timeline->count && operations[far].start < time)) {
        size_t low = 1;
        SKIP_WHILE(low, timeline->checkpoints.count,
                   operations[at * CHECKPOINT_EVERY].start < time);
        *cursor = timeline->checkpoints.items[low - 1];
    }
    while (cursor->next < timeline->count && operations[cursor->next].start < time)
        step(timeline, cursor);
    return cursor->busy - max64(0, cursor->reach - max64(time, -TIME_LIMIT));
}

void timeline_index_window(struct timeline *timeline)
{
    struct busy_cursor cursor = {0};
    int64_t inside = 0;
    timeline->busy_outside.count = 0;
    ARRAY_EACH (interval, &timeline->window.list) {
        int64_t outside = timeline_busy_before(timeline, &cursor, interval->start) - inside;
        *ARRAY_PUSH(&timeline->busy_outside) = outside;
        inside = timeline_busy_before(timeline, &cursor, interval->end) - outside;
    }
}

int64_t timeline_busy_in(const struct timeline *timeline, struct busy_cursor *cursor, int64_t start,
                         int64_t end)
{
    const struct intervals *window = &timeline->window;
    size_t first = intervals_find(window, start);
    if (first == window->list.count || window->list.items[first].start >= end)
        return 0;
    size_t last = intervals_last_before(window, first, end);
    int64_t before =
        timeline_busy_before(timeline, cursor, max64(start, window->list.items[first].start));
    return timeline_busy_before(timeline, cursor, min64(end, window->list.items[last].end)) -
           before - (timeline->busy_outside.items[last] - timeline->busy_outside.items[first]);
}

/* The part of the span that a union of operations covers, fed in order of start. */
struct coverage {
    int64_t reach, total;
};

static void cover(struct coverage *coverage, const struct intervals *span,
                  const struct operation *operation)
{
    if (operation->end > coverage->reach) {
        coverage->total +=
            intervals_overlap(span, max64(coverage->reach, operation->start), operation->end);
        coverage->reach = operation->end;
    }
}

struct busy_totals timeline_totals(const struct timeline *timeline, const struct intervals *span)
{
    struct coverage all = {INT64_MIN, 0}, without_copies = all, communication = all,
                    without_communication = all;
    struct busy_totals totals = {0};
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (!intervals_touch(span, operation->start, operation->end))
            continue;
        totals.operations++;
        cover(&all, span, operation);
        if (operation_type(timeline->trace, operation)->kind != OP_COPY)
            cover(&without_copies, span, operation);
        cover(timeline->host->facts.is_communication[operation->type] ? &communication
                                                                      : &without_communication,
              span, operation);
    }
    totals.busy = all.total;
    totals.copy_only = all.total - without_copies.total;
    totals.communication = communication.total;
    totals.communication_only = all.total - without_communication.total;
    return totals;
}

struct idle_cursor timeline_idle_from(const struct timeline *timeline, int64_t time)
{
    struct busy_cursor busy = {0};
    int64_t reach = timeline_reach_before(timeline, &busy, time);
    return (struct idle_cursor){intervals_find(&timeline->window, time), busy.next,
                                max64(time, reach), true,
                                busy.next ? &timeline->operations[busy.next - 1] : NULL};
}

bool timeline_next_idle(const struct timeline *timeline, struct idle_cursor *cursor,
                        struct idle_stretch *stretch)
{
    const struct operation *operations = timeline->operations;
    if (!cursor->started)
        *cursor = (struct idle_cursor){.time = INT64_MIN, .started = true};
    for (; cursor->interval < timeline->window.list.count; cursor->interval++) {
        struct interval interval = timeline->window.list.items[cursor->interval];
        cursor->time = max64(cursor->time, interval.start);
        for (; cursor->next < timeline->count && operations[cursor->next].start <= cursor->time;
             cursor->next++) {
            const struct operation *operation = &operations[cursor->next];
            if (!cursor->before || operation->end >= cursor->before->end)
                cursor->before = operation;
            cursor->time = max64(cursor->time, operation->end);
        }
        if (cursor->time >= interval.end)
            continue;
        const struct operation *after =
            cursor->next < timeline->count ? &operations[cursor->next] : NULL;
        if (after && after->start > interval.end)
            after = NULL;
        *stretch = (struct idle_stretch){
            cursor->time, after ? after->start : interval.end, cursor->before, after,
            timeline->count ? &operations[cursor->next ? cursor->next - 1 : 0] : NULL};
        cursor->time = stretch->end;
        return true;
    }
    return false;
}
