/* Where among the launches the calls that the gate watches are made, and how evenly. */
#ifndef GPUGAP_ANALYZERS_SEAM_CALLS_H
#define GPUGAP_ANALYZERS_SEAM_CALLS_H

#include "launch_list.h"
#include "tally.h"

struct grouped_calls {
    uint32_t group;
    struct seam_calls calls; /* but for `stack` */
};

struct seam_call_list {
    ARRAY(struct grouped_calls) all; /* in order of group */
};

/* `groups`, by row of the tally's usages, says which calls are counted together. */
void seam_calls_gather(const struct tally *tally, struct launch_list *launches,
                       const uint32_t *groups, struct seam_call_list *list);

#endif
