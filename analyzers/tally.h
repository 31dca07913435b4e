/* Sums a device's calls and the pieces of its gaps: by cause, call, site, range and fix. */
#ifndef GPUGAP_ANALYZERS_TALLY_H
#define GPUGAP_ANALYZERS_TALLY_H

#include "attribution.h"
#include "plan.h"

/* Calls that are alike; or, with `api` NONE, stretches of host code. */
struct usage {
    struct usage_key {
        uint32_t api, site, range, library_range;
        uint32_t marks; /* its fixes, MARK_STEADY and MARK_GRAPH_HEAD */
    } key;
    int64_t count, measured_count; /* in the window; in the measured iterations */
    int64_t total, busy, idle, drains, exposed;
    int64_t cost[FIX_COUNT]; /* the idle time that each fix is about */
};

static inline bool usage_in_scope(const struct usage *usage, bool steady_only)
{
    return !steady_only || (usage->key.marks & MARK_STEADY);
}

struct host_usage {
    struct {
        uint32_t after, before, waited_on; /* apis, or NONE */
        uint32_t range;
    } key;
    int64_t count, idle;
};

struct waited_usage {
    struct {
        uint32_t fix, steady, api;
    } key;
    int64_t idle;
};

/* A fix's idle time, in start-up or in the iterations. */
struct fix_cost {
    int64_t total, worst;
    struct idle_stretch worst_gap;
};

struct tally {
    const struct timeline *timeline;
    const struct plan *plan;
    const struct iterations *iterations;
    int64_t causes[CAUSE_COUNT], measured_causes[CAUSE_COUNT];
    TABLE(struct usage) usages;
    TABLE(struct host_usage) host_code;
    TABLE(struct waited_usage) waited;
    int64_t *range_idle; /* by label */
    struct fix_cost fixes[FIX_COUNT][2];
    uint32_t *usage_of;     /* by call, + 1; released by tally_close */
    struct enclosing range; /* the last one looked up, for `range_thread` from `range_from` on */
    uint32_t range_thread;
    int64_t range_from;
};

/* Counts the calls that the plan has in the window. */
void tally_init(struct tally *tally, const struct timeline *timeline, const struct plan *plan,
                const struct iterations *iterations);
void tally_deinit(struct tally *tally);

void tally_add_gap(struct tally *tally, const struct gap *gap);

/* After the last gap. */
void tally_close(struct tally *tally);

/* Adds the calls, sites, ranges and host code to the result. */
void tally_report(const struct tally *tally, int64_t device, struct result *result);

/* Its strings belong to `names`. */
struct place place_of(const struct host_index *host, uint32_t site, struct enclosing ranges,
                      struct names *names);

#endif
