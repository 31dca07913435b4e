/* Which calls each fix would change. Whether a fix is worth making is left to the replay. */
#ifndef GPUGAP_ANALYZERS_PLAN_H
#define GPUGAP_ANALYZERS_PLAN_H

#include "iterations.h"
#include "schedule.h"

/* Host code that runs this long without a call is work of its own, and not a launch's overhead. */
#define HOST_STRETCH (100 * MICROSECOND)

#define FIX_BIT(fix) (1u << (fix))

/* A call's marks: a FIX_BIT for each fix that changes it, or the time before it, and these. */
enum {
    ALL_FIXES = FIX_BIT(FIX_COUNT) - 1,
    MARK_GRAPH_HEAD = 1 << FIX_COUNT, /* would become the graph's launch */
    MARK_CAPTURING = MARK_GRAPH_HEAD << 1,
    MARK_SPINNING = MARK_GRAPH_HEAD << 2, /* a poll that another follows */
    MARK_IN_WINDOW = MARK_GRAPH_HEAD << 3,
    MARK_STEADY = MARK_GRAPH_HEAD << 4,
};

struct plan {
    uint16_t *marks;    /* by call */
    size_t churn[2];    /* allocations that follow a free: in start-up, and in the iterations */
    bool pool_releases; /* a pool hands its memory back at each sync */
    double pinned_rate[DIRECTION_COUNT]; /* bytes a nanosecond */
    bool rate_assumed;
};

void plan_init(struct plan *plan, const struct schedule *schedule,
               const struct iterations *iterations);
void plan_deinit(struct plan *plan);

#endif
