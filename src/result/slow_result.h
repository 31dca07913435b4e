/* The part of a result that says why some steps are slow, or the later ones slower. */
#ifndef GPUGAP_RESULT_SLOW_RESULT_H
#define GPUGAP_RESULT_SLOW_RESULT_H

#include "place.h"
#include "vocabulary.h"

/* How far apart some steps come. Each is -1 unless it is about the same throughout. */
struct period {
    int64_t steps, time_ns;
};

/* What steps did that a typical one did not. */
struct slow_site {
    enum slow_kind kind;
    const char *cause, *state; /* of idle time, and of host time; else "" */
    const char *name;          /* a call or a kernel, or "" */
    struct place place;
    int64_t extra_ns;     /* in all the slow steps; of a drift, in one step */
    int64_t steps;        /* those in which it is the largest part */
    struct period period; /* of those */
};

struct slow_sites {
    ARRAY(struct slow_site) all; /* the largest first */
};

struct slow_step {
    int64_t step; /* from 1 */
    int64_t start_ns, duration_ns, extra_ns;
    int64_t site; /* its largest part, among the sites; -1 if that is not listed */
};

/* In the longest loop. Times are as traced. */
struct slow_steps {
    int64_t count; /* -1 in a report that was saved without them */
    int64_t extra_ns;
    struct period period;
    struct slow_sites sites;
    ARRAY(struct slow_step) slowest; /* some, the slowest first; each site's own is among them */
};

/* All zeros unless the last steps differ from the first. */
struct drift {
    int64_t first_ns, last_ns; /* the medians of the first fifth and of the last */
    int64_t sudden_step;       /* where most of the change comes at once; -1: it is gradual */
    struct slow_sites sites;   /* only if they get slower */
};

#endif
