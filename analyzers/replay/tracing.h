/*
 * What recording added to the host's time at each call, for EDIT_UNTRACE. The trace has the prices
 * of a call and of an operation on a reference host, and its own launches show how this host
 * compares. The sampler's cost, what tracing adds on the GPU, and the slowing of threads that hand
 * work to each other have no price, so the estimate is more often too long than too short.
 */
#ifndef GPUGAP_ANALYZERS_TRACING_H
#define GPUGAP_ANALYZERS_TRACING_H

#include "analyzers/timeline/schedule.h"

struct tracing_prices {
    int64_t call, operation, node, stack;
    int64_t cooling; /* the program's own time after which the caches hold nothing of the tracer */
};

/* Only gpugap's own recordings have prices. */
static inline bool tracing_is_priced(const struct trace *trace)
{
    return trace->facts.operation_cost > 0;
}

struct tracing_prices tracing_prices_of(const struct trace *trace, int64_t usual_launch);

/* One thread of launches, as the tracer meets it. All zeros is before the first call. */
struct tracing_state {
    int64_t cooled; /* its own time since it last launched work, up to `cooling` */
    bool has_built; /* a graph, since it last launched one */
};

struct tracing_cost {
    int64_t before, inside; /* the call */
};

/* In the order of the calls. `host_time` is the program's own time since the last one. */
struct tracing_cost tracing_cost_of(const struct tracing_prices *prices,
                                    struct tracing_state *state, const struct visit *visit,
                                    int64_t host_time, bool is_captured);

#endif
