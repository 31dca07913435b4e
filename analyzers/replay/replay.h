/*
 * Runs the trace again with edits made. Each actor keeps its own time between calls, each operation
 * starts when its launch, its stream and the events that it waits for allow, and each wait ends
 * when its work does.
 *
 * A trace does not show everything that work might have to wait for: room on the GPU, a place in
 * the queue, a stream of unknown kind, another thread's work. Where that matters, it is replayed
 * twice: cautiously, with all of those waits, and hopefully, with none. If both give the same
 * saving, it is sure. Otherwise the hopeful one is a bound.
 */
#ifndef GPUGAP_ANALYZERS_REPLAY_H
#define GPUGAP_ANALYZERS_REPLAY_H

#include "plan.h"

/* The time that is to be shortened: the window, or the iterations in it. */
struct span {
    const struct intervals *intervals;
    int64_t length, idle, copy_only;
    int64_t room; /* the kernels' time that more overlap could save */
    int64_t communication, communication_only;
};

struct span span_of(const struct model *model, const struct intervals *intervals);

/* How much sooner a span ends. Without EDIT_SPREAD, it is within `idle`, `copy_only` and `room`. */
struct saving {
    int64_t expected;    /* what the edits themselves bring */
    int64_t least, most; /* against the recording */
    bool is_sure;        /* as far as this device's own trace can tell */
};

/* One way that the program might have been written. */
struct variant {
    /* The plan's changes, and where each is made: the rest is the window less the iterations. */
    change_set in_window, in_iterations, in_rest;
    unsigned everywhere, in_every_step; /* edits to every call in the window; in the iterations */
    struct saving saving;               /* out */
};

/* Returns the time that comes from delays which nothing explains; every variant keeps those. */
int64_t replay(const struct model *model, const struct plan *plan, const struct span *span,
               struct variant *variants, size_t count);

#endif
