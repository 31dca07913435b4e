#include "tracing.h"

#include "analyzers/timeline/vendor.h"

/* What a recorded launch took in the loop of empty kernels that gave the trace's prices. */
#define REFERENCE_LAUNCH 4400

/* Hosts differ by less than this. A usual launch beyond it is a graph's, or loads its kernel. */
enum { SLOWEST_HOST = 4, FASTEST_HOST = 2 };

/*
 * The tracer and the program push each other out of the caches, so a launch costs more to record
 * the longer the program ran before it: this share of that time, for up to so many usual launches.
 * Both are from an eager PyTorch loop, whose launches are that far apart.
 */
enum { COLD_PERCENT = 13, COOLING_LAUNCHES = 4 };

/* Taking a call's stack, on the same host; from the loops with a read-back in the corpus. */
#define STACK_PRICE 900

/*
 * CUPTI follows each node into a graph, and fits a changed graph out again at its next launch. In
 * two loops that capture in every step, that was this share of those calls, up to these times.
 */
enum { GRAPH_PERCENT = 60 };
#define MOST_FOR_NODE (2 * MICROSECOND)
#define MOST_FOR_GRAPH (14 * MICROSECOND)

struct tracing_prices tracing_prices_of(const struct trace *trace, int64_t usual_launch)
{
    int64_t launch = usual_launch ? max64(REFERENCE_LAUNCH / FASTEST_HOST,
                                          min64(usual_launch, REFERENCE_LAUNCH * SLOWEST_HOST))
                                  : REFERENCE_LAUNCH;
    /* A trace's own figures may be anything. */
    int64_t call = max64(0, min64(trace->facts.call_cost, REFERENCE_LAUNCH)),
            operation = max64(0, min64(trace->facts.operation_cost, REFERENCE_LAUNCH));
    return (struct tracing_prices){
        call * launch / REFERENCE_LAUNCH, operation * launch / REFERENCE_LAUNCH, operation,
        STACK_PRICE * launch / REFERENCE_LAUNCH, COOLING_LAUNCHES * launch};
}

struct tracing_cost tracing_cost_of(const struct tracing_prices *prices,
                                    struct tracing_state *state, const struct visit *visit,
                                    int64_t host_time, bool is_captured)
{
    int64_t operations = (int64_t)(visit->end_position - visit->first_position),
            duration = visit->call->end - visit->call->start;
    int64_t cooling = max64(0, min64(host_time, prices->cooling - state->cooled));
    state->cooled = operations ? 0 : state->cooled + cooling;
    struct tracing_cost cost = {prices->call + cooling * COLD_PERCENT / 100};
    if (operations)
        cost.inside = min64(prices->operation, duration / 2) +
                      max64(0, min64((operations - 1) * prices->node,
                                     duration - prices->operation - GRAPH_LAUNCH_TIME));
    if (visit->call->site)
        cost.inside += min64(prices->stack, duration / 2 - min64(cost.inside, duration / 4));
    bool builds = is_captured || visit->kind.class == CALL_BUILD_GRAPH;
    if (builds || (state->has_built && (visit->kind.flags & CALL_GRAPH)))
        cost.inside = max64(cost.inside, min64(duration * GRAPH_PERCENT / 100,
                                               builds ? MOST_FOR_NODE : MOST_FOR_GRAPH));
    state->has_built = builds || (state->has_built && !(visit->kind.flags & CALL_GRAPH));
    return cost;
}
