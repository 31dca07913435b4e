/*
 * The calls of a device's threads in order of time, each with the work that it launched there. Of
 * the threads that feed only other devices, it borrows the calls that hold one of these up.
 *
 * Threads that feed one stream and take turns, as PyTorch's main and autograd threads do, form one
 * actor: each resumes some time after the other stops, and not after its own last call.
 */
#ifndef GPUGAP_ANALYZERS_SCHEDULE_H
#define GPUGAP_ANALYZERS_SCHEDULE_H

#include "timeline.h"

struct schedule {
    const struct timeline *timeline;
    const struct call_list *order;
    struct call_list merged;  /* the order, unless it is that of one whole process */
    struct row_list borrowed; /* calls */
    uint32_t *actors;         /* by thread: its actor's number */
    size_t actor_count;
};

void schedule_init(struct schedule *schedule, const struct timeline *timeline);
void schedule_deinit(struct schedule *schedule);

/* All zeros is before the first call. */
struct visit {
    size_t next;
    uint32_t index, actor;
    const struct call *call;
    struct call_kind kind;
    size_t first_position, end_position; /* its operations, in launch order */
};

/* Calls lie by thread, so with many threads the next one is in the cache only if it was fetched. */
enum { NEAR_AHEAD = 4, FAR_AHEAD = 12 };

static inline uint32_t schedule_ahead(const struct schedule *schedule, const struct visit *visit,
                                      size_t distance)
{
    const struct call_list *order = schedule->order;
    return order->calls
        .items[min64((int64_t)(visit->next + distance), (int64_t)order->calls.count - 1)];
}

static inline bool schedule_next(const struct schedule *schedule, struct visit *visit)
{
    const struct timeline *timeline = schedule->timeline;
    if (visit->next == schedule->order->calls.count)
        return false;
    __builtin_prefetch(&timeline->trace->calls.items[schedule_ahead(schedule, visit, FAR_AHEAD)]);
    visit->index = schedule->order->calls.items[visit->next++];
    visit->call = &timeline->trace->calls.items[visit->index];
    visit->kind = call_kind_of(timeline->trace, visit->call);
    visit->actor = schedule->actors[visit->call->thread];
    size_t position = visit->end_position;
    while (position < timeline->count && timeline_launched(timeline, position)->launch == NONE)
        position++;
    visit->first_position = position;
    while (position < timeline->count &&
           timeline_launched(timeline, position)->launch == visit->index)
        position++;
    visit->end_position = position;
    return true;
}

/* The first operation that the call launched on this device, or NULL. */
static inline const struct operation *visit_operation(const struct timeline *timeline,
                                                      const struct visit *visit)
{
    return visit->first_position < visit->end_position
               ? timeline_launched(timeline, visit->first_position)
               : NULL;
}

#endif
