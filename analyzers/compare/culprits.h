/* Which sites to name when a check fails. Line numbers may have shifted since the baseline. */
#ifndef GPUGAP_ANALYZERS_CULPRITS_H
#define GPUGAP_ANALYZERS_CULPRITS_H

#include "budget.h"
#include "src/result/verdict.h"

struct culprit_search {
    const struct result *run;
    const struct result *baseline; /* or NULL */
    const struct budget *budget;
    struct call_selector calls;
    bool per_iteration;
    bool by_time; /* the check is on idle time, and not on a count */
};

/* Adds the sites that are new or have grown; where there are none, the costliest. */
void culprits_add(const struct culprit_search *search, struct check *check, struct names *names);

#endif
