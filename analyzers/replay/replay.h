/*
 * Runs the trace again with edits made. Each actor keeps its own time between calls, each operation
 * starts when its launch, its stream and the events that it waits for allow, and each wait ends
 * when its work does.
 */
#ifndef GPUGAP_ANALYZERS_REPLAY_H
#define GPUGAP_ANALYZERS_REPLAY_H

#include "plan.h"

/* One way that the program might have been written. */
struct variant {
    change_set in_window, in_iterations; /* the plan's changes, and where each is made */
    unsigned everywhere;                 /* edits to every call in the window */
    bool only_explained; /* drops the delays that no known edge explains, to test the model */
    int64_t end;         /* out: when the window ends */
};

struct replay_outcome {
    int64_t recorded_end; /* what a variant that changes nothing should give */
    bool lacks_edges;     /* a stream waited for something that the trace does not name */
};

struct replay_outcome replay(const struct model *model, const struct plan *plan,
                             struct variant *variants, size_t count);

#endif
