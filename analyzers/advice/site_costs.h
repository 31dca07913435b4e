/* A fix's cost by line, from the calls that it edits or from their work. */
#ifndef GPUGAP_ANALYZERS_SITE_COSTS_H
#define GPUGAP_ANALYZERS_SITE_COSTS_H

#include "analyzers/fixes/trial.h"

struct site_costs {
    /* The costliest first. Each one's `saving_ns` is its cost, and it owns its `callers`. */
    TABLE(struct site_result) sites;
    int64_t all;   /* with the cost that lies at no known place */
    int64_t named; /* the idle time at those sites */
};

/* Calls that `after` edits too are left out, unless it is NULL. */
void site_costs_init(struct site_costs *costs, const struct trial *trial, const struct trial *after,
                     int64_t device, struct names *names);
void site_costs_deinit(struct site_costs *costs);

#endif
