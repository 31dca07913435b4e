/*
 * Gives every idle nanosecond of a device to one cause. For each gap, take the operation that ends
 * it and the call that launched that.
 *
 * 1. If the launch returned after the gap began, its thread is walked from the gap's start to the
 *    launch's end. Each call gets the part that it covers, the outermost where calls nest. Loading
 *    and tracer records take their part from that, and the time between calls is the host's.
 * 2. For the rest, the work was queued. That is `callback` behind a host function. Otherwise it is
 *    `launch` up to the usual delay, and always inside one graph launch, and `queued` beyond it.
 * 3. With no launch, or where records were lost or are in doubt, it is `unknown`.
 *
 * A gap at the window's end follows the thread that launched last. Calls on other threads get no
 * time, though one that seems to hold this thread up is named.
 */
#ifndef GPUGAP_ANALYZERS_ATTRIBUTION_H
#define GPUGAP_ANALYZERS_ATTRIBUTION_H

#include "analyzers/timeline/dispatch.h"

enum piece_kind {
    PIECE_IN_CALL,       /* `call`'s own time */
    PIECE_INSET,         /* loading or tracer time, inside `call` or between calls */
    PIECE_BETWEEN_CALLS, /* `call` is the one that follows */
    PIECE_ON_DEVICE, /* after the launch returned; `call` is the launch, or the host function's */
};

/* Its times are on the host's clock. */
struct piece {
    int64_t start, end;
    enum cause cause;
    enum piece_kind kind;
    uint32_t call;      /* or NONE */
    uint32_t previous;  /* between calls: the one before, or NONE */
    uint32_t waited_on; /* a call on another thread that likely held this one up, or NONE */
};

struct gap {
    struct idle_stretch stretch;
    uint32_t thread;            /* the one followed, or NONE */
    uint32_t drained_by;        /* the blocking call that the queue ran empty under, or NONE */
    int64_t exposed;            /* what that call is blamed for: the gap, less its doubtful time */
    const char *reason;         /* for queued or unknown time; else "" */
    ARRAY(struct piece) pieces; /* in order, and as long as the gap together */
};

struct attribution {
    const struct timeline *timeline;
    struct clock_offsets offsets;
    struct stream_holds holds;
    struct dispatch dispatch;
    struct intervals losses;
    uint32_t *cursors; /* by thread: the call where its last walk began */
    struct gap gap;
};

void attribution_init(struct attribution *attribution, const struct timeline *timeline);
void attribution_deinit(struct attribution *attribution);

/* The result lasts until the next call. */
const struct gap *attribution_explain(struct attribution *attribution,
                                      const struct idle_stretch *stretch);

#endif
