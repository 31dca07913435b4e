/*
 * The calls that one of a run's loops makes beyond its baseline's. Each line's count is set against
 * the baseline's for that length, and the differences are summed, so a call that only moves is no
 * excess. With as many steps on both sides the sum is the plain difference of the counts.
 */
#ifndef GPUGAP_ANALYZERS_EXCESS_H
#define GPUGAP_ANALYZERS_EXCESS_H

#include "analyzers/compare/site_match.h"
#include "budget.h"
#include "loop_pairs.h"

/*
 * tests/bench/README.md has what each of these does to the rates of false alarms and misses. The
 * swing of calls that come by chance is about 1.25 standard deviations of their sum (Feller, 1951).
 * A line's swing is how far its running count gets ahead of an even pace, plus how far behind.
 */
#define SWINGS 5
#define MOST_STRAYS 2

/* The rows of the table of exceptions in docs/baselines.md that take calls off an excess. */
enum exception {
    EXCEPTION_UNEVEN,
    EXCEPTION_START_UP,
    EXCEPTION_UNSEEN,
    EXCEPTION_ALLOWED,
    EXCEPTION_FIRST_USE,
    EXCEPTION_STRAY,
    EXCEPTION_COUNT
};

extern const char *const exception_names[EXCEPTION_COUNT];

struct call_excess {
    const char *api;   /* the key */
    int64_t counts[2]; /* by side, in the counted steps */
    int64_t at_edges[2];
    double excused[EXCEPTION_COUNT];
    double excess; /* what is left */
    bool fails, is_at_new_site;
};

/* A run's device and its counterpart, with their loops and their sites paired. */
struct device_pair {
    struct loop_pairs loops;
    struct site_sums sums[2];
    struct site_rows *sites[2]; /* by row of those */
};

void device_pair_init(struct device_pair *pair, const struct side *now, const struct side *before);
void device_pair_deinit(struct device_pair *pair);

struct excess {
    struct names apis;
    TABLE(struct call_excess) calls;
    double *by_site; /* by row of the run's sums */
};

/* For a loop of the run's, or for its window if it has none. */
void excess_init(struct excess *excess, const struct device_pair *devices,
                 const struct loop_pair *pair, const struct budget *budget);
void excess_deinit(struct excess *excess);

#endif
