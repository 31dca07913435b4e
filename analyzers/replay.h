/*
 * Predicts a fix's saving by running the trace again with the fix applied. Each actor keeps its own
 * time between calls, each operation starts when its launch, its stream and the events that it
 * waits for allow, and each wait ends when its work does. Several variants, or lanes, run in one
 * pass.
 */
#ifndef GPUGAP_ANALYZERS_REPLAY_H
#define GPUGAP_ANALYZERS_REPLAY_H

#include "dispatch.h"
#include "plan.h"

enum { MAX_LANES = 2 * FIX_COUNT + 8 };

struct lane {
    unsigned fixes;
    unsigned steady_only; /* those of `fixes` that apply only inside the iterations */
    double copy_share;    /* for overlap-copies: the part of each copy that stays exposed */
    bool only_explained;  /* drops the delays that no known edge explains, to test the model */
    bool untraced;        /* drops what recording added to each call */
    int64_t end;          /* out: when the window ends */
};

struct replay_input {
    const struct schedule *schedule;
    const struct plan *plan;
    const struct iterations *iterations;
    const struct dispatch *dispatch;
};

struct replay_outcome {
    int64_t recorded_end; /* what a lane that changes nothing should give */
    bool lacks_edges;     /* a stream waited for something that the trace does not name */
};

struct replay_outcome replay_run(const struct replay_input *input, struct lane *lanes,
                                 size_t count);

#endif
