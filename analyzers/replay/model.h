/* One device's recorded run, with what the replay and the fixes need to know of each call. */
#ifndef GPUGAP_ANALYZERS_MODEL_H
#define GPUGAP_ANALYZERS_MODEL_H

#include "analyzers/steps/iterations.h"
#include "analyzers/timeline/dispatch.h"
#include "room.h"
#include "streams.h"
#include "tracing.h"

enum call_fact {
    FACT_IN_WINDOW = 1, /* it overlaps the window, or launched work in it */
    FACT_STEADY = 2,    /* and lies in the iterations */
    FACT_CAPTURED = 4,  /* it was made during a graph's capture, and so ran nothing */
    FACT_SPINS = 8,     /* one of several polls in a row, which together are a wait */
    FACT_SPINS_ON = 16, /* and not the last of them */
    FACT_LOADS = 32,    /* it loads code or creates a context, or something inside it does */
    FACT_RELEASES = 64, /* a wait in which a pool hands its memory back */
    FACT_FOLLOWS_LOADING = 128, /* code is loaded between the last call and this one */
    FACT_NEAR_TRACER = 256,     /* the tracer recorded time of its own there, or in this one */

    SCOPE_FACTS = FACT_IN_WINDOW | FACT_STEADY,
};

/* Every pass asks for the calls that hold threads up, and asks the same in the same order. */
struct holders {
    ARRAY(uint32_t) answers;
};

enum { MOST_PASSES = 8 }; /* at once */

struct model {
    const struct trace *trace;
    const struct timeline *timeline;
    const struct iterations *iterations;
    const struct dispatch *dispatch;
    struct busy_totals totals; /* of the window */
    struct schedule schedule;
    struct streams streams;
    struct room room;
    struct holders *holders; /* one for each of those */
    struct tracing_prices tracing;
    uint16_t *facts;                     /* by call */
    uint8_t *paced_by;                   /* from pace_find */
    double pinned_rate[DIRECTION_COUNT]; /* bytes a nanosecond */
    bool rate_assumed;                   /* the trace has no pinned copy to measure */
};

/* It points into itself, so it must not be moved. */
void model_init(struct model *model, const struct timeline *timeline,
                const struct iterations *iterations, const struct dispatch *dispatch,
                struct busy_totals totals);
void model_deinit(struct model *model);

/* Whether a hopeful pass may differ from a cautious one, whatever the edits. */
static inline bool model_has_doubts(const struct model *model)
{
    return model->room.several_streams || model->streams.threads_meet;
}

#endif
