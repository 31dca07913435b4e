/* A program's main loop, from a repeated range or else from its repeating GPU work. */
#ifndef GPUGAP_ANALYZERS_ITERATIONS_H
#define GPUGAP_ANALYZERS_ITERATIONS_H

#include "timeline.h"

/* The host may run far ahead of the GPU, so an iteration is seen on each side at its own time. */
struct iterations {
    size_t count;   /* 0: none */
    uint32_t range; /* its label, or 0 for a sequence */
    int64_t operations;
    int64_t median, p99, worst;
    struct intervals steady; /* the part of the window that they span, on the GPU */
    struct interval on_host; /* when their calls are made */
    /*
     * Averages are taken over `measured` whole cycles, and leave out a first one that may warm up.
     */
    size_t measured;
    struct interval measured_on_host, measured_on_device;
};

/* With `chosen`, the user chose the window, and a loop that covers little of it is ignored. */
void iterations_find(struct iterations *iterations, const struct timeline *timeline, bool chosen);
void iterations_deinit(struct iterations *iterations);

static inline bool interval_holds(struct interval interval, int64_t time)
{
    return interval.start <= time && time < interval.end;
}

#endif
