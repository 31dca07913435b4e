/*
 * The calls of a device's processes in order of time, each with the work that it launched there.
 *
 * Threads that feed one stream and take turns, as PyTorch's main and autograd threads do, form one
 * actor: each resumes some time after the other stops, and not after its own last call.
 */
#ifndef GPUGAP_ANALYZERS_SCHEDULE_H
#define GPUGAP_ANALYZERS_SCHEDULE_H

#include "timeline.h"

struct schedule {
    const struct timeline *timeline;
    ARRAY(uint32_t) order;
    uint32_t *actors; /* by thread: the thread that stands for its actor */
};

void schedule_init(struct schedule *schedule, const struct timeline *timeline);
void schedule_deinit(struct schedule *schedule);

/* All zeros is before the first step. */
struct step {
    size_t next;
    uint32_t index, actor;
    const struct call *call;
    struct call_kind kind;
    size_t first_position, end_position; /* its operations, in launch order */
};

static inline bool schedule_next(const struct schedule *schedule, struct step *step)
{
    const struct timeline *timeline = schedule->timeline;
    if (step->next == schedule->order.count)
        return false;
    step->index = schedule->order.items[step->next++];
    step->call = &timeline->trace->calls.items[step->index];
    step->kind = call_kind_of(timeline->trace, step->call);
    step->actor = schedule->actors[step->call->thread];
    size_t position = step->end_position;
    while (position < timeline->count && timeline_launched(timeline, position)->launch == NONE)
        position++;
    step->first_position = position;
    while (position < timeline->count &&
           timeline_launched(timeline, position)->launch == step->index)
        position++;
    step->end_position = position;
    return true;
}

/* The first operation that the call launched on this device, or NULL. */
static inline const struct operation *step_operation(const struct timeline *timeline,
                                                     const struct step *step)
{
    return step->first_position < step->end_position
               ? timeline_launched(timeline, step->first_position)
               : NULL;
}

#endif
