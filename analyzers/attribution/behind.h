/* What was at work on the things that a profile's threads waited for, by line. */
#ifndef GPUGAP_ANALYZERS_BEHIND_H
#define GPUGAP_ANALYZERS_BEHIND_H

#include "analyzers/workers/supply.h"
#include "host_sites.h"

struct behind_line {
    struct host_site site; /* its `idle_ns` is its threads' time at work around the waits */
    int64_t pace;          /* what it adds to the time that the crew takes for all its work */
};

/* All zeros is nobody. */
struct behind {
    ARRAY(struct behind_line) lines; /* the costliest first */
    bool is_guess, are_processes, run_python;
    int64_t waited, work;          /* the waits; the lines' time */
    int64_t in_files, without_cpu; /* parts of `work` */
    int64_t members;               /* that the chief crew has at one time */
    int64_t generations;           /* how often it has been started, as far as it was seen */
    int64_t starting;              /* the part of the waits in which no member had begun its work */
    double cpus, cpus_used; /* that it may use, 0 if that is unknown; that the whole run does */
};

/* The waits of the shares that pass the filter; with a place, only those at its own line. */
void behind_gather_waits(const struct host_profile *profile, struct share_filter filter,
                         const struct place *place, struct waits *waits);

void behind_init(struct behind *behind, const struct crews *crews, const struct waits *waits,
                 struct names *names);
void behind_deinit(struct behind *behind);

/*
 * Fills an empty profile with the stacks that were at work on the waits. Those around the waits
 * have TRAIT_STEADY.
 */
void behind_profile(const struct supply *supply, const struct waits *waits,
                    struct host_profile *profile);

#endif
