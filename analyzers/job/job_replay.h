/*
 * Runs a job again with changes on some of its ranks. Each rank comes to a meeting as soon as all
 * its ways allow, and the transfer starts when the last rank that it needs has come. So time that
 * a rank gains only to wait longer saves the job nothing.
 */
#ifndef GPUGAP_ANALYZERS_JOB_REPLAY_H
#define GPUGAP_ANALYZERS_JOB_REPLAY_H

#include "graph.h"

/* Time that a rank no longer spends: so much of a curve, and so much of each moment of its span. */
struct relief {
    const struct curve *curve; /* or NULL */
    double of_curve, of_span;
};

/* All zeros changes nothing. */
struct member_change {
    struct relief idle[2];
    struct relief compute; /* its curve may fall, for work that the rank takes on */
};

struct job_change {
    const struct member_change *members; /* or NULL */
    bool drops_needless;
};

/* How much sooner the job's span ends. */
int64_t job_saving(const struct job *job, struct job_change change);

#endif
