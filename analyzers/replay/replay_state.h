/* What the host's and the device's halves of the replay share. */
#ifndef GPUGAP_ANALYZERS_REPLAY_STATE_H
#define GPUGAP_ANALYZERS_REPLAY_STATE_H

#include "replay.h"

/* Several variants run in one pass over the calls, each in a lane. */
enum { MAX_LANES = 24 };

struct lane {
    const struct variant *variant;
    struct interval hidden; /* where it hides host work */
};

/* When something happened in the recording, and in each lane. */
struct moment {
    bool known;
    int64_t recorded;
    int64_t lanes[MAX_LANES];
};

struct stream_state {
    uint32_t process, id; /* the key */
    struct moment ready;  /* when all that was put in it so far is done */
    enum operation_kind last_kind;
    bool held_by_callback;
    const unsigned *callback_edits; /* by lane */
};

struct event_state {
    uint32_t process, id; /* the key */
    struct moment done;
};

struct actor_state {
    struct moment end;   /* of its last call */
    struct moment event; /* the last that it recorded, for traces that do not name events */
    uint32_t stream;     /* the last that it launched into, + 1 */
    int64_t spin_start;
    bool spinning;
};

struct replay {
    const struct model *model;
    const struct plan *plan;
    const struct timeline *timeline;
    const struct trace *trace;
    struct lane lanes[MAX_LANES];
    size_t count;
    unsigned *edits;   /* by the plan's row, then by lane */
    double copy_share; /* the part of a hidden copy that no kernel can cover */
    TABLE(struct stream_state) streams;
    TABLE(struct event_state) events;
    uint32_t *stream_states; /* by the trace's stream, + 1 */
    struct actor_state *actors;
    struct moment *processes; /* when all of a process's work so far is done */
    struct moment window_end; /* the last work in the window */
    uint32_t *last_actors;    /* by process: the one that made its latest call, + 1 */
    uint32_t last_launcher;
    size_t next_link;
    bool lacks_edges;
};

/* One call as it is replayed. */
struct replayed_call {
    struct visit visit;
    unsigned facts;
    const unsigned *edits; /* by lane */
    struct moment start, end;
};

static inline void moment_raise(const struct replay *replay, struct moment *moment,
                                const struct moment *least)
{
    if (!least->known)
        return;
    bool known = moment->known;
    moment->known = true;
    moment->recorded = known ? max64(moment->recorded, least->recorded) : least->recorded;
    for (size_t i = 0; i < replay->count; i++)
        moment->lanes[i] = known ? max64(moment->lanes[i], least->lanes[i]) : least->lanes[i];
}

static inline const unsigned *edits_of(const struct replay *replay, uint32_t call)
{
    return &replay->edits[replay->plan->row_of[call] * replay->count];
}

/* Runs the call's operations. `call->end` is as if it did not block; a blocking copy moves it. */
void replay_operations(struct replay *replay, struct replayed_call *call);

/* Copies can hide only under kernels, and each direction has one engine. */
double replay_copy_share(const struct replay *replay);

#endif
