/*
 * A fix, as one descriptor: which calls it edits, which idle time it is about, when it is worth
 * trying, and its evidence. docs/architecture.md says how to add one.
 */
#ifndef GPUGAP_ANALYZERS_FIX_H
#define GPUGAP_ANALYZERS_FIX_H

#include "draft.h"
#include "proposal.h"

/* The idle time that a fix is about. It places the finding; the saving comes from the replay. */
enum concern {
    ABOUT_CALLS = 1,        /* in the calls that it edits */
    ABOUT_SURROUNDINGS = 2, /* before those calls, and between them and their work */
    ABOUT_HELD_THREADS = 4, /* while they hold up the launching thread from another */
    ABOUT_DRAINS = 8,       /* after they let the queue run empty */
    ABOUT_HOST_WORK = 16,   /* its bottleneck's share of long host time before them */
    ABOUT_LOADING = 32,     /* all that has this cause */
    ABOUT_CALLBACKS = 64,   /* likewise */
    ABOUT_ANY_PIECE = 128,  /* its bottleneck's share of any idle time, in calls too */
    ABOUT_BLOCKS = 256,     /* after its bottleneck lets the queue run empty */

    ABOUT_BOTTLENECK = ABOUT_HOST_WORK | ABOUT_ANY_PIECE | ABOUT_BLOCKS,
};

/* Where two fixes would remove the same time, the one nearer the root is charged with it. */
enum depth {
    DEPTH_APART,
    DEPTH_WASTE,   /* drops needless calls */
    DEPTH_WAIT,    /* drops a wait, which may only expose such calls */
    DEPTH_EXPOSED, /* drops time that a wait may only expose */
};

/* What a finding's saving is shared among its lines by. */
enum weight {
    BY_IDLE_TIME,
    BY_CALL_TIME, /* the calls' own time too, where the GPU had no other work */
    BY_CAPTURE,   /* the calls that begin or build a graph stand for all */
    BY_WORK,      /* the time of the operations that it edits */
};

/* What people who made a fix gained, as percentages of what its replay does. */
struct yield {
    int least, most;
};

struct fix {
    const char *id, *title;
    const char
        *form; /* tells findings apart that have one id and may stand side by side; or NULL */

    uint32_t sees;      /* a CLASS() for each class of call that `edit` is shown */
    bool sees_captured; /* also calls in a capture, and those that only load or start up */
    unsigned needs;     /* a BOTTLENECK() without which it is shown no call; or 0 */
    size_t state_size;  /* of `candidate.state` */
    /* Returns the call's edits, or 0. */
    unsigned (*edit)(const struct candidate *candidate);
    /* Optional: after the last call, for each actor's state. */
    void (*finish)(struct proposal *proposal, void *state);

    unsigned concerns;
    enum bottleneck bottleneck; /* for ABOUT_BOTTLENECK: what the host does meanwhile */
    bool is_launch_bound;       /* few launches have sites, so samples place it */
    enum weight weight;
    enum depth depth;
    const struct fix *includes; /* one whose edits are all among this one's, or NULL */
    struct yield yield;         /* all zeros for the usual */
    bool helps_once;            /* the others cost as much to do once as they save */
    /* Whether its cost comes again and again. */
    bool (*recurs)(const struct trial *trial);
    /* Whether the trace shows its problem clearly enough for a replay. */
    bool (*is_promising)(const struct trial *trial);
    /* Optional: why not, for --explain, if the reason is other than too little idle time. */
    void (*write_unpromising)(struct text *out, const struct trial *trial);
    /* For a fix that no edit can express, in place of a replay: the most that it saves. */
    int64_t (*bound)(const struct trial *trial);
    /* Optional: whether its edits promise more than a program may get. */
    bool (*is_bound)(const struct trial *trial);

    /* Optional: whether the trace cannot show how much of the fix a program allows. */
    bool (*is_open_ended)(const struct trial *trial);

    /* Optional: what to report in its place, where the trace shows that it cannot be made. */
    const struct fix *instead;
    bool (*is_impossible)(const struct draft *draft);
    /* Optional: whether the waits in a step must be mended before it. */
    bool (*needs_waits_gone)(const struct draft *draft);

    /* Optional: how much of its saving the advice gains, where that mends only a part. */
    int64_t (*part_gained)(const struct draft *draft, int64_t saving);

    /* Optional: the calls that its evidence counts, if not the two that it names first. */
    bool (*counts)(const struct trace *trace, const struct api *api);
    /* One sentence without its full stop. */
    void (*write_evidence)(struct text *out, const struct draft *draft);
    /* Optional: a sentence to follow its row of advice, or NULL. */
    const char *(*caveat)(const struct draft *draft);
};

#define CLASS(class) (UINT32_C(1) << (class))
#define ALL_CLASSES UINT32_MAX
#define SYNC_CLASSES (CLASS(CALL_SYNC_DEVICE) | CLASS(CALL_SYNC_STREAM) | CLASS(CALL_SYNC_EVENT))

/* A fix's place here is its number as a change in the plan. */
extern const struct fix *const fixes[];
extern const size_t fix_count;

/* NULL if this version has none with that id. */
const struct fix *fix_find(const char *id);

size_t fix_number(const struct fix *fix);

/* Two fixes with one id and form are the same advice, found in different ways. */
bool fixes_are_rivals(size_t one, size_t other);

#endif
