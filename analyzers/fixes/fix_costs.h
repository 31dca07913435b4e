/* The idle time that each fix is about, and where it lies. */
#ifndef GPUGAP_ANALYZERS_FIX_COSTS_H
#define GPUGAP_ANALYZERS_FIX_COSTS_H

#include "analyzers/attribution/host_sites.h"
#include "analyzers/attribution/tally.h"
#include "analyzers/replay/plan.h"

/* The longest loop, and the rest of the window. Bit n is index n of whatever is kept by part. */
enum part { PART_REST = 1, PART_STEPS = 2, BOTH_PARTS = 3 };

/* Calls that are alike, and one fix's part in them. */
struct charge {
    struct {
        uint32_t api, site, range, library_range;
        uint32_t steady, fix;
    } key;
    bool edited;
    int64_t count, measured_count, total;
    int64_t idle, busy; /* the second is the part of `total` under a busy GPU */
    int64_t borrowed;   /* the part of `count` that other devices' threads made */
};

/* A fix's idle time, in one part. */
struct fix_cost {
    int64_t total, worst;
    int64_t between_steps; /* the part of `total` between two steps, if they lack such a gap */
    int64_t stretches;     /* of host time, for a fix that is about a bottleneck */
    struct idle_stretch worst_gap;
};

struct wait_on_thread {
    struct {
        uint32_t fix, steady, api;
    } key;
    int64_t idle;
};

struct charges {
    ARRAY(struct charge) all;
};

/* At least as many as `enum concern` has bits. */
enum { CONCERN_LIMIT = 16 };

struct fix_costs {
    struct tally *tally; /* its groups are the plan's rows */
    struct plan *plan;
    change_set concerned[CONCERN_LIMIT]; /* by a concern's bit */
    ARRAY(int64_t) idle;                 /* by the tally's usage, then by fix */
    change_set launch_bound;
    struct host_profile profile;
    TABLE(struct wait_on_thread) waits;
    struct fix_cost (*costs)[2]; /* by fix */
    int64_t *phase_costs;        /* by phase, then by fix; rough for bottlenecks */
    size_t phase;                /* of the latest gap */
    bool is_between_steps;       /* likewise */
    int64_t between_steps;       /* all idle time there */
};

void fix_costs_init(struct fix_costs *fix_costs, struct tally *tally, struct plan *plan);
void fix_costs_deinit(struct fix_costs *fix_costs);

/* Before tally_close. */
void fix_costs_add_gap(struct fix_costs *fix_costs, const struct gap *gap);

/* After the last gap. It also tells the plan each fix's share of the host's time. */
void fix_costs_close(struct fix_costs *fix_costs);

/* The shares of the profile that the fix is about, or is placed by. */
struct share_filter fix_costs_filter(size_t fix, enum part parts);

/* Adds all that the fix edits or is charged with. */
void fix_costs_list(const struct fix_costs *fix_costs, size_t fix, enum part parts,
                    struct charges *list);

#endif
