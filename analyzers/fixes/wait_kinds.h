/* Tells a call that only waits for the GPU from one that brings a value back to the host. */
#ifndef GPUGAP_ANALYZERS_WAIT_KINDS_H
#define GPUGAP_ANALYZERS_WAIT_KINDS_H

#include "fix.h"

#define WAIT_CLASSES (SYNC_CLASSES | CLASS(CALL_POLL) | CLASS(CALL_COPY) | CLASS(CALL_LAUNCH))

enum wait_kind {
    NO_WAIT,
    ONLY_WAITS,     /* a sync, polling, or a small upload or a memset that blocks */
    READS_BACK,     /* a small copy to the host, whether or not it blocks */
    WAITS_FOR_READ, /* the first wait after such a copy */
    WAITS_FOR_DATA, /* likewise after a large one, whose cost is its bytes */
};

/* One actor's. All zeros is before its first call. */
struct wait_state {
    enum wait_kind next_wait; /* or NO_WAIT, if nothing is on its way back */
    bool has_arrived;         /* the copy blocked, so only a wait right after it belongs to it */
};

/* For each call of WAIT_CLASSES, in order. */
enum wait_kind wait_kind_of(const struct candidate *candidate, struct wait_state *state);

/* What drops a wait of the kind ONLY_WAITS. */
static inline unsigned wait_dropping_edits(const struct candidate *candidate)
{
    return EDIT_DROP_WAIT | (candidate->operation ? EDIT_START_PROMPTLY : 0);
}

extern const struct fix remove_sync_fix;

#endif
