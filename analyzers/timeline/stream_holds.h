/*
 * What can hold a stream up between two of its operations: a host function, or a wait for an event.
 */
#ifndef GPUGAP_ANALYZERS_STREAM_HOLDS_H
#define GPUGAP_ANALYZERS_STREAM_HOLDS_H

#include "timeline.h"

struct stream_hold {
    uint32_t operation; /* the next one in that stream, as an index into the timeline's */
    uint32_t callback;  /* the call that queued the host function, or NONE */
    bool waits;
};

struct stream_holds {
    TABLE(struct stream_hold) all;
};

void stream_holds_init(struct stream_holds *holds, const struct timeline *timeline);
void stream_holds_deinit(struct stream_holds *holds);

static inline struct stream_hold stream_hold_of(const struct stream_holds *holds,
                                                const struct timeline *timeline,
                                                const struct operation *operation)
{
    uint32_t index = (uint32_t)(operation - timeline->operations),
             row = TABLE_FIND(&holds->all, &index);
    return row == NONE ? (struct stream_hold){index, NONE, false} : holds->all.items[row];
}

#endif
