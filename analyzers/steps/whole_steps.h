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
    int64_t added;          /* to the window */
    int64_t outside;        /* idle time of the steps that their span still lacks */
    struct interval former; /* the window before, from its first launch on; or else all time */
};

#define NO_WIDENING ((struct widening){.former = {INT64_MIN, INT64_MAX}})

/* Takes the ends of the loop's ranges into the window, if much of its time lies there. */
struct widening loop_widen_window(struct timeline *timeline, const struct window_options *options,
                                  const struct loop *loop);

/*
 * From their first work to their last, N steps hold only N - 1 of the gaps between steps. This is
 * what those from step `first` on lack of a usual such gap, or 0 if that is slight.
 */
int64_t loop_idle_outside(const struct timeline *timeline, const struct loop *loop, size_t first);

#endif
