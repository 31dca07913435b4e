/* Which sites are the same: in two runs, between which lines may have shifted, or in a rule. */
#ifndef GPUGAP_ANALYZERS_SITE_MATCH_H
#define GPUGAP_ANALYZERS_SITE_MATCH_H

#include "src/base/table.h"
#include "src/result/result.h"

/* One of a site's busiest seams, by hashes of its kernels' names. */
struct seam_mark {
    uint32_t before, after;
    int64_t count;
};

/* One call at one place. Its strings are the result's. */
struct site_sum {
    const char *api;
    struct place place;
    int64_t count;
    double rate; /* calls a pass through its busiest seam, or else a step */
    struct seam_mark marks[3];
    uint32_t earlier; /* from sites_match: the same site on the other side, or NONE */
    uint32_t rival;   /* likewise: a new site that might as well be that one, or NONE */
};

struct site_sums {
    bool by_own_line; /* a library's site is parted by who calls it; both sides need stacks */
    bool by_seams;    /* likewise, both need those */
    TABLE(struct site_sum) all;
    TABLE(struct seam_mark) seams; /* those that its program has, with a site or without */
};

void site_sums_deinit(struct site_sums *sums);

/* Returns the row that it went into. `result` is needed only for a site with seams. */
uint32_t site_sums_add(struct site_sums *sums, const struct result *result,
                       const struct site_result *site);

/* For the earlier side, so that a seam that is new can be told from one that a call moved to. */
void site_sums_know_seams(struct site_sums *sums, const struct device_result *device);

/* Sets `earlier` throughout `now`. */
void sites_match(const struct site_sums *before, struct site_sums *now);

/* `wanted` is a file, file:line, function or range, or a glob for one. */
bool place_matches(const char *wanted, const struct place *place);

/* Likewise, for any frame of one of that result's stacks. */
bool stack_matches(const char *wanted, const struct result *result,
                   const struct stack_result *stack);

#endif
