/* The idle time that each fix is about, and where it lies. */
#ifndef GPUGAP_ANALYZERS_LEDGER_H
#define GPUGAP_ANALYZERS_LEDGER_H

#include "analyzers/attribution/tally.h"
#include "analyzers/replay/plan.h"

/* Calls that are alike, or with `api` NONE stretches of host code, and one fix's part in them. */
struct charge {
    struct {
        uint32_t api, site, range, library_range;
        uint32_t steady, fix;
    } key;
    bool edited;
    int64_t count, measured_count, total;
    int64_t idle;
};

/* A fix's idle time, in start-up or in the iterations. */
struct fix_cost {
    int64_t total, worst;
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

enum { CONCERN_LIMIT = 16 };

struct ledger {
    struct tally *tally; /* its groups are the plan's rows */
    const struct plan *plan;
    change_set concerned[CONCERN_LIMIT]; /* by a concern's bit */
    ARRAY(int64_t) idle;                 /* by the tally's usage, then by fix */
    TABLE(struct charge) host_work;
    TABLE(struct wait_on_thread) waits;
    struct fix_cost (*costs)[2]; /* by fix */
};

void ledger_init(struct ledger *ledger, struct tally *tally, const struct plan *plan);
void ledger_deinit(struct ledger *ledger);

/* Before tally_close. */
void ledger_add_gap(struct ledger *ledger, const struct gap *gap);

/* Adds all that the fix edits or is charged with. */
void ledger_list(const struct ledger *ledger, size_t fix, bool steady_only, struct charges *list);

#endif
