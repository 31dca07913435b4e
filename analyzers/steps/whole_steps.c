#include "whole_steps.h"

#include "src/base/sort.h"

enum {
    LEAST_PERCENT = 15, /* of the steps' time, for the window to change */
    QUEUE_PART = 10,    /* work has queued if this part of its step's lead comes after its launch */
};

/* By their ranges, wherever the window lies. A profiler may leave a last one that is empty. */
static int64_t usual_step(const struct loop *loop)
{
    OWNED int64_t *durations = allocate(loop_steps(loop), sizeof *durations);
    size_t count = 0;
    for (const struct bound *bound = loop->bounds.items; bound < ARRAY_LAST(&loop->bounds); bound++)
        if (bound[0].position < bound[1].position)
            durations[count++] = bound[1].device - bound[0].device;
    return count ? select_percentile(durations, count, 50) : 0;
}

/* When the work from before the trace, which it may not show, can be taken to have ended. */
static int64_t end_of_earlier_work(const struct timeline *timeline, const struct loop *loop)
{
    const struct bound *first = loop->bounds.items, *last = ARRAY_LAST(&loop->bounds);
    const struct operation *work = timeline_launched(timeline, first->position);
    bool has_queued = work->start - timeline_launch_time(timeline, work) >
                      (work->start - first->host) / QUEUE_PART;
    /* The last step shows how far a step's work outlasts its range. */
    return has_queued ? work->start : first->host + (last->device - last->host);
}

struct widening loop_widen_window(struct timeline *timeline, const struct window_options *options,
                                  const struct loop *loop)
{
    int64_t usual = loop->label.range ? usual_step(loop) : 0;
    if (usual <= 0)
        return NO_WIDENING;
    const struct bound *first = loop->bounds.items, *last = ARRAY_LAST(&loop->bounds);
    struct interval room = window_room(timeline, options), window = timeline->window.list.items[0];
    /* What makes a step longer than usual there may be the profiler's own start or end. */
    int64_t start = max64(end_of_earlier_work(timeline, loop), first[1].device - usual),
            end = min64(last->device, last[-1].device + usual),
            lead = max64(0, window.start - max64(room.start, start)),
            tail = max64(0, min64(room.end, end) - window.end);
    if (share_of((lead + tail) / (int64_t)loop_steps(loop), usual) < LEAST_PERCENT / 100.0)
        return NO_WIDENING;
    intervals_add(&timeline->window, window.start - lead, window.end + tail);
    intervals_normalise(&timeline->window);
    timeline_index_window(timeline);
    int64_t launch = timeline_launch_time(timeline, timeline_launched(timeline, first->position));
    return (struct widening){lead + tail, {min64(launch, window.start), window.end}};
}
