/* What the table of advice may ask about a finding and its program. */
#ifndef GPUGAP_ANALYZERS_CLUES_H
#define GPUGAP_ANALYZERS_CLUES_H

#include "analyzers/fixes/bottleneck.h"

/* Where Transformers' Trainer runs its steps, in versions 4 and 5. */
#define TRAINER_LOOP "_inner_training_loop|_run_epoch"

enum clue_kind {
    CLUE_NONE,  /* always holds */
    CLUE_UNDER, /* most of the finding's time has such a frame on its stack */
    CLUE_AT,    /* the first site is in the package, and has such a function, call or range */
    CLUE_FIRST, /* the costliest call */
    CLUE_USES,  /* such a frame is anywhere in the trace */
    CLUE_CALLS, /* likewise a CUDA call */
    CLUE_MAKES, /* the fix edits such a call */
    CLUE_LANGUAGE,
    CLUE_ACTIVITY,
    CLUE_TEST,
};

/* Packages and names are whole names or globs, parted by '|'; "" is any. */
struct clue {
    enum clue_kind kind;
    const char *package, *names;
    enum activity activity;
    enum language language;
    bool (*test)(const struct draft *draft);
    bool is_negated;
};

bool clue_holds(const struct clue *clue, const struct draft *draft);

/* The program. */
bool is_compiled(const struct draft *draft);
bool only_generates(const struct draft *draft); /* in Transformers, with no Trainer */
bool uses_ddp(const struct draft *draft);
bool uses_mpi(const struct draft *draft);
bool has_loader(const struct draft *draft);
bool pool_is_known(const struct draft *draft);
bool pool_releases(const struct draft *draft);

/* The finding. */
/* It does not recur, and its worst gap is the stall or lies in a slow step. */
bool is_stall(const struct draft *draft);
/* It does not recur, and is no stall: of a stall, nothing tells how often it comes. */
bool is_once(const struct draft *draft);
bool has_steps(const struct draft *draft);
/* Its first site is a line of an installed package, which the user does not edit. */
bool is_in_library(const struct draft *draft);
bool is_held_by_thread(const struct draft *draft);
bool is_mostly_loading(const struct draft *draft);
bool pins_memory(const struct draft *draft);
bool frees_to_pool(const struct draft *draft);
bool only_allocates(const struct draft *draft);
bool creates_objects(const struct draft *draft);
bool answer_varies(const struct draft *draft);
/* Most of the copies made at its first site. */
bool uploads(const struct draft *draft);
bool downloads(const struct draft *draft);
/* The first sync that forbids a graph asks how many rows match. */
bool reads_group_sizes(const struct draft *draft);
/* Its kernels are launched more than once a step. */
bool launches_many(const struct draft *draft);

/* Its host time. */
bool has_short_stretches(const struct draft *draft);
bool is_in_plain_loader(const struct draft *draft);
bool compiles(const struct draft *draft);
bool keeps_metrics(const struct draft *draft);
bool touches_torchmetrics(const struct draft *draft);
bool runs_jax_eagerly(const struct draft *draft); /* a jitted call has no Python frame of JAX's */
bool passes_numpy_to_jax(const struct draft *draft);
bool dispatches_jax(const struct draft *draft);
bool is_under_quota(const struct draft *draft);
bool is_under_affinity(const struct draft *draft);

#endif
