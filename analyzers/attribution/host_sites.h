/* A host profile by the user's lines, each with the library code that most of its time is in. */
#ifndef GPUGAP_ANALYZERS_HOST_SITES_H
#define GPUGAP_ANALYZERS_HOST_SITES_H

#include "host_profile.h"
#include "src/result/result.h"

struct share_filter {
    unsigned traits;      /* all of these */
    unsigned bottlenecks; /* any of these; 0 for all */
    unsigned without;     /* none of these traits */
    bool by_state;        /* else a site has the state that most of its time has */
    bool by_phase;        /* the iterations' time is kept apart from the rest */
    bool by_package;      /* a stack with no code of the user's goes to its innermost package */
    bool by_holder;       /* placed where the GIL's holder was */
    bool only_at_work;    /* no sleep, and no wait */
};

static inline bool share_passes(const struct host_share *share, struct share_filter filter)
{
    return share->idle && (share->key.traits & (filter.traits | filter.without)) == filter.traits &&
           (!filter.only_at_work || share->key.activity <= ACTIVITY_RUNNING) &&
           (!filter.bottlenecks || filter.bottlenecks >> share->key.bottleneck & 1);
}

struct host_sites {
    ARRAY(struct host_site) all;
};

/* Fills an empty list, the costliest first. Time with no evidence and no range has no site. */
void host_sites_gather(const struct host_profile *profile, struct share_filter filter,
                       int64_t device, struct names *names, struct host_sites *sites);

#endif
