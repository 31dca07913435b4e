/*
 * The default window runs from the first work to the last, as other tools' does. That cuts off the
 * first step's lead, such as its wait for data, and the last step's end. With few steps, those may
 * be most of what there is to find.
 */
#ifndef GPUGAP_ANALYZERS_WHOLE_STEPS_H
#define GPUGAP_ANALYZERS_WHOLE_STEPS_H

#include "analyzers/timeline/window.h"
#include "loop.h"

struct widening {
    int64_t added, left_out; /* the time at the steps' ends is one or the other */
    struct interval former;  /* the window before, from its first launch on; or else all time */
};

#define NO_WIDENING ((struct widening){.former = {INT64_MIN, INT64_MAX}})

/* Takes the ends of the loop's ranges into the window, if much of its time lies there. */
struct widening loop_widen_window(struct timeline *timeline, const struct window_options *options,
                                  const struct loop *loop);

/*
 * Steps that no range marks run from their first work to their last, so N of them hold only N - 1
 * of the gaps between steps. This is the usual such gap from step `first` on, or 0 if it is slight.
 */
int64_t loop_missing_gap(const struct timeline *timeline, const struct loop *loop, size_t first);

#endif
