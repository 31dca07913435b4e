/* Builds a log's curves. They are exact at the ends of its meetings, and coarse between them. */
#ifndef GPUGAP_ANALYZERS_CURVES_H
#define GPUGAP_ANALYZERS_CURVES_H

#include "src/result/rank_log.h"

/* Where a curve's stretches must be cut. */
struct cuts {
    ARRAY(int64_t) times;
    int64_t longest; /* stretch */
};

/* The log must have its meetings and its span. */
void cuts_init(struct cuts *cuts, const struct rank_log *log, int64_t steps);
void cuts_deinit(struct cuts *cuts);

/* All zeros is empty. */
struct growing_curve {
    struct curve curve;
    int64_t limit; /* to which its last stretch may grow */
};

/* Stretches come in order of start. What the curve covers already is left out. */
void curve_add(struct growing_curve *growing, const struct cuts *cuts, int64_t start, int64_t end,
               int64_t amount);

#endif
