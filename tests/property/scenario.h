/* A random program's timeline, held apart from the trace model so that it can be judged apart. */
#ifndef GPUGAP_TESTS_SCENARIO_H
#define GPUGAP_TESTS_SCENARIO_H

#include "src/result/vocabulary.h"
#include "src/trace/trace.h"

/* Every time is a multiple of this, so that a judge can look at each tick by itself. */
#define TICK 1000

enum event_kind { EVENT_CALL, EVENT_NESTED_CALL, EVENT_OPERATION, EVENT_INSET, EVENT_LOSS };

struct event {
    enum event_kind kind;
    int64_t start, end;
    int thread; /* its process is thread / 2 */
    uint32_t correlation, stream;
    const char *api;
    enum cause cause; /* of a call or an inset; CAUSE_UNKNOWN for an overhead of no known kind */
    enum operation_kind operation;
    int launch; /* of an operation: an index into the events, or -1 */
    bool held;  /* of an operation: a host function stands before it in its stream */
};

struct scenario {
    ARRAY(struct event) events;
};

void scenario_generate(uint64_t seed, struct scenario *scenario);

/* Adds the events in an order that depends on `shuffle`, and finishes the trace. */
void scenario_to_trace(const struct scenario *scenario, uint64_t shuffle, struct trace *trace);

/* The rules of attribution.h, applied to each tick in turn. Returns the busy time. */
int64_t scenario_judge(const struct scenario *scenario, int64_t causes[CAUSE_COUNT]);

#endif
