/* Where all of a step's time went: its idle time by cause and line, and its busy time by kernel. */
#ifndef GPUGAP_ANALYZERS_LEDGER_H
#define GPUGAP_ANALYZERS_LEDGER_H

#include "analyzers/attribution/attribution.h"
#include "step_times.h"

/* What time is summed by. Equal strings are equal pointers, since all are kept in one pool. */
struct item {
    const char *name, *where; /* a call or a kernel; the user's file, or else a function */
    int64_t line;
    int64_t kind; /* a slow_kind; all GPU work but communication is SLOW_SLOWER_WORK */
};

struct entry {
    struct item item; /* the key */
    int64_t time, count;
    struct slow_site site; /* its words, from the largest part; GPU work has no place yet */
    int64_t largest;
    uint32_t type; /* of GPU work; else NONE */
};

/* All zeros is empty. */
struct ledger {
    TABLE(struct entry) entries;
    int64_t steps;
};

struct bookkeeper {
    struct attribution *attribution;
    const struct iterations *iterations;
    struct names *names;
    const char **type_names; /* filled as needed */
};

/* Into an empty ledger: the sums over those steps. */
void ledger_fill(struct ledger *ledger, const struct bookkeeper *keeper, const uint32_t *steps,
                 size_t count);

#endif
