/* Which sites are the same: in two runs, between which lines may have shifted, or in a rule. */
#ifndef GPUGAP_ANALYZERS_SITE_MATCH_H
#define GPUGAP_ANALYZERS_SITE_MATCH_H

#include "src/base/table.h"
#include "src/result/result.h"

/* One call at one place, over a result's devices. Its strings are the result's. */
struct site_sum {
    const char *api;
    struct place place;
    double amount; /* calls on the average device */
    int64_t idle;
    uint32_t earlier; /* from sites_match: the same site on the other side, or NONE */
};

struct site_sums {
    bool per_iteration;
    bool by_own_line; /* a library's site is parted by who calls it; both sides need stacks */
    TABLE(struct site_sum) all;
};

void site_sums_deinit(struct site_sums *sums);

void site_sums_add(struct site_sums *sums, const struct result *result);

/* The row that a site of that result went into. */
uint32_t site_sums_find(const struct site_sums *sums, const struct site_result *site);

/* Sets `earlier` throughout `now`. */
void sites_match(const struct site_sums *before, struct site_sums *now);

/* `wanted` is a file, file:line, function or range, or a glob for one. */
bool place_matches(const char *wanted, const struct place *place);

/* Likewise, for any frame of one of that result's stacks. */
bool stack_matches(const char *wanted, const struct result *result,
                   const struct stack_result *stack);

#endif
