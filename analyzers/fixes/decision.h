/*
 * Decides which fixes are worth making on one device.
 *
 * Idle time is not a saving: with one wait gone, the GPU may only idle at the next. So a fix is
 * judged by a replay of the trace with its edits made. All fixes are tried on the steps first, so
 * that start-up cannot inflate them, and then on the window. Each time they pass through the same
 * stages, and each stage reads only what those before it returned:
 *
 * 1. Screen. A replay is costly, so a fix must have calls to edit and time at stake, and its cost
 *    must recur unless the fix helps even once.
 * 2. Replay what passed, all in one go: each fix alone, and a few pairs of them.
 * 3. Estimate alone. A fix saves what its replay gained. Where the trace leaves something open,
 *    the report gives the most that it could gain, as a bound.
 * 4. Estimate given a deeper fix. Two fixes may remove the same time, as when a sync only exposes
 *    the allocations after it. The one nearer the root keeps its saving, and the other gets what is
 *    left. The reverse happens behind a slow producer: a fix gains only once that is faster.
 * 5. Judge. The saving must stand out from the noise between two runs.
 * 6. Untrace. What is still kept is replayed again without the tracer's cost, if that is known.
 * 7. Decide. A gap that only the tracer opens is not the program's to fix.
 *
 * The first stage that rules a fix out gives its verdict.
 */
#ifndef GPUGAP_ANALYZERS_DECISION_H
#define GPUGAP_ANALYZERS_DECISION_H

#include "trial.h"

/* In the order in which they are reached, so a later one means that the fix got further. */
enum verdict {
    VERDICT_NO_EDITS,
    VERDICT_UNPROMISING,
    VERDICT_NOT_RECURRING,
    VERDICT_SMALL_OUTSIDE_STEPS,
    VERDICT_BEFORE_STALL,
    VERDICT_SMALL_GAIN, /* the first that needs an estimate */
    VERDICT_COVERED,    /* too little is left after a deeper fix */
    VERDICT_OUTDONE,    /* by another fix with the same id */
    VERDICT_SMALL_ONE_OFF,
    VERDICT_TRACER_ONLY,
    VERDICT_KEPT, /* after the last stage, it is reported */
};

static inline bool passed_screen(enum verdict verdict)
{
    return verdict >= VERDICT_SMALL_GAIN;
}

struct gain {
    int64_t expected; /* what the edits themselves bring */
    int64_t told;     /* what the report says, which for a bound is more */
    bool is_bound;
};

struct estimate {
    struct gain gain;          /* once `after` is made */
    struct gain alone;         /* before that was taken off it */
    const struct trial *after; /* a fix that is taken as made first, or NULL */
    bool is_unpaced;           /* both gains suppose that no producer sets the pace */
};

struct decision {
    const struct trial *trial;
    enum verdict verdict;
    struct estimate traced, untraced; /* the same, if the tracer's cost is unknown */
};

/* What came of one scope. */
struct outcome {
    struct decision of[MAX_CHANGES]; /* by fix */
    bool is_doubtful;                /* for reasons outside the replay */
    int64_t tracing;                 /* what recording added */
    /* Most often the fixes that were replayed are the findings, which spares their total a pass. */
    change_set together;
    struct saving together_traced, together_untraced;
};

enum { WHOLE_WINDOW, ITERATIONS, MOST_SCOPES };

struct decisions {
    const struct model *model;
    const struct plan *plan;
    size_t scope_count;
    struct scope scopes[MOST_SCOPES];
    struct scope rest; /* in the window's place, for a fix that was replayed on the iterations */
    struct trial *trials[MOST_SCOPES]; /* by fix */
    struct outcome outcomes[MOST_SCOPES];
};

/* It points into itself, so it must not be moved. `device` must have its causes and its stall. */
void decisions_init(struct decisions *decisions, const struct model *model,
                    const struct proposals *proposals, const struct fix_costs *fix_costs,
                    const struct device_result *device);
void decisions_deinit(struct decisions *decisions);

/* Gives the device and its iterations what their findings save together. */
void report_totals(const struct decisions *decisions, struct device_result *device);

#endif
