/*
 * How long this device takes to start an operation: after the one before, when it was already
 * queued, and after its launch returns, when it was not. Learnt from the trace's own gaps.
 */
#ifndef GPUGAP_ANALYZERS_DISPATCH_H
#define GPUGAP_ANALYZERS_DISPATCH_H

#include "clock_offset.h"
#include "stream_holds.h"

/* A longer delay is never mere dispatch, and is not learnt from. */
#define DISPATCH_CAP (40 * MICROSECOND)
/* The `usual` where the trace has no example. */
#define DISPATCH_UNSEEN (10 * MICROSECOND)

struct delay {
    int64_t typical; /* the median, for the replay */
    int64_t usual;   /* the 95th percentile: up to here, a delay needs no other explanation */
};

struct dispatch {
    struct delay between[OP_KIND_COUNT][OP_KIND_COUNT]; /* by the kinds before and after */
    struct delay latency[OP_KIND_COUNT];
};

void dispatch_learn(struct dispatch *dispatch, const struct timeline *timeline,
                    const struct stream_holds *holds, const struct clock_offsets *offsets);

#endif
