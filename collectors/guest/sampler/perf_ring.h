/* The stacks of one running thread, which the kernel copies with no signal and no wait. */
#ifndef GPUGAP_SAMPLER_PERF_RING_H
#define GPUGAP_SAMPLER_PERF_RING_H

#include "collectors/perf_sampling.h"
#include "stack_copy.h"

/* All zeros is closed. It holds no descriptor: the mapping keeps the event alive. */
struct perf_ring {
    struct perf_event_mmap_page *page;
};

bool perf_ring_open(struct perf_ring *ring, uint32_t tid, uint64_t period, enum perf_clock clock);
void perf_ring_close(struct perf_ring *ring);

/* Takes the oldest sample, if there is one. Its words last until the next call. */
bool perf_ring_next(struct perf_ring *ring, uint64_t *time, struct stack_top *top);

#endif
