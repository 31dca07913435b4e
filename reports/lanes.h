/* Spreads a track's slices over lanes, so that none half overlaps another in its lane. */
#ifndef GPUGAP_REPORTS_LANES_H
#define GPUGAP_REPORTS_LANES_H

#include "src/base/max_tree.h"

/* All zeros is empty. */
struct lanes {
    ARRAY(struct lane) all;
    /* By lane: when its innermost open slice ends, or INT64_MAX; and the negative of that. */
    struct max_tree ends, negated_ends;
};

void lanes_deinit(struct lanes *lanes);

/*
 * Returns the first lane that is free at `start`, or with `may_nest`, in whose open slices this one
 * fits. Slices come in order of start.
 */
uint32_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, bool may_nest);

#endif
