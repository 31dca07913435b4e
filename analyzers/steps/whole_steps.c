#include "whole_steps.h"

#include "src/base/sort.h"

enum {
    WIDENED_PERCENT = 15,                 /* of the steps' time, for the window to change */
    NOTED_PERCENT = 3,                    /* less is within the difference between two runs */
    MOST_STEPS = 2 * 100 / NOTED_PERCENT, /* with more, the median gap is less than that */
    WAIT_PART = 10, /* of the first step's lead; a shorter wait in it is only latency */
};

/* By their ranges, wherever the window lies. One that launches nothing is left out. */
static int64_t usual_step(const struct loop *loop)
{
    OWNED int64_t *durations = allocate(loop_steps(loop), sizeof *durations);
    size_t count = 0;
    for (const struct bound *bound = loop->bounds.items; bound < ARRAY_LAST(&loop->bounds); bound++)
        if (bound[0].position < bound[1].position)
            durations[count++] = bound[1].device - bound[0].device;
    return count ? select_percentile(durations, count, 50) : 0;
}

/*
 * Work from before the trace may be missing from it. The first launch or a sync may have waited for
 * that, and the last step shows how far a step's work outlasts its range.
 */
static int64_t end_of_earlier_work(const struct timeline *timeline, const struct loop *loop)
{
    const struct trace *trace = timeline->trace;
    const struct bound *first = loop->bounds.items, *last = ARRAY_LAST(&loop->bounds);
    const struct operation *work = timeline_launched(timeline, first->position);
    int64_t latency = (work->start - first->host) / WAIT_PART;
    if (work->launch == NONE || work->start - timeline_launch_time(timeline, work) > latency)
        return work->start;
    int64_t end = first->host + (last->device - last->host);
    const struct call *calls = trace->calls.items, *launch = &calls[work->launch];
    for (const struct call *call = &calls[trace->threads.items[launch->thread].first_call];
         call < launch; call++)
        if (call_is_sync(call_kind_of(trace, call).class) && call->end - call->start > latency)
            end = max64(end, call->end);
    return end;
}

static int64_t worth_noting(int64_t outside, int64_t length)
{
    return 100 * share_of(outside, length) < NOTED_PERCENT ? 0 : outside;
}

/* The window's idle time that ends at a moment, and that which starts there. */
struct idle_around {
    int64_t before, after;
};

static struct idle_around idle_around(const struct timeline *timeline, struct busy_cursor *cursor,
                                      int64_t time)
{
    int64_t reach = timeline_reach_before(timeline, cursor, time);
    size_t next = cursor->next;
    if (reach > time)
        return (struct idle_around){0};
    return (struct idle_around){
        intervals_overlap(&timeline->window, next ? reach : INT64_MIN, time),
        intervals_overlap(&timeline->window, time,
                          next < timeline->count ? timeline->operations[next].start : INT64_MAX)};
}

int64_t loop_idle_outside(const struct timeline *timeline, const struct loop *loop, size_t first)
{
    const struct bound *bounds = loop->bounds.items + first;
    size_t steps = loop_steps(loop) - first;
    /* One gap may be a one-off, and ranges show more of the ends by themselves. */
    if (steps < (loop->label.range ? 3 : 2) || steps > MOST_STEPS)
        return 0;
    OWNED int64_t *gaps = allocate(steps - 1, sizeof *gaps);
    struct busy_cursor cursor = {0};
    int64_t held = idle_around(timeline, &cursor, bounds[0].device).after;
    for (size_t step = 1; step < steps; step++) {
        struct idle_around idle = idle_around(timeline, &cursor, bounds[step].device);
        gaps[step - 1] = idle.before + idle.after;
    }
    held += idle_around(timeline, &cursor, bounds[steps].device).before;
    return worth_noting(
        select_percentile(gaps, steps - 1, 50) - held,
        intervals_overlap(&timeline->window, bounds[0].device, bounds[steps].device));
}

struct widening loop_widen_window(struct timeline *timeline, const struct window_options *options,
                                  const struct loop *loop)
{
    struct interval room = window_room(timeline, options), window = timeline->window.list.items[0];
    bool has_room = room.start < window.start || room.end > window.end;
    int64_t usual = loop->label.range && has_room ? usual_step(loop) : 0;
    if (usual <= 0)
        return NO_WIDENING;
    const struct bound *first = loop->bounds.items, *last = ARRAY_LAST(&loop->bounds);
    /* Neither end makes its step longer than usual: the rest may be the profiler's own time. */
    struct interval whole = {max64(end_of_earlier_work(timeline, loop), first[1].device - usual),
                             min64(last->device, last[-1].device + usual)};
    int64_t lead = max64(0, window.start - max64(room.start, whole.start)),
            tail = max64(0, min64(room.end, whole.end) - window.end);
    int64_t length = usual * (int64_t)loop_steps(loop);
    struct widening widening = NO_WIDENING;
    if (100 * share_of(lead + tail, length) < WIDENED_PERCENT) {
        widening.outside = worth_noting(lead + tail, length);
        return widening;
    }
    intervals_add(&timeline->window, window.start - lead, window.end + tail);
    intervals_normalise(&timeline->window);
    timeline_index_window(timeline);
    int64_t launch = timeline_launch_time(timeline, timeline_launched(timeline, first->position));
    widening.added = lead + tail;
    widening.former = (struct interval){min64(launch, window.start), window.end};
    return widening;
}
