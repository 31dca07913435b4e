/*
 * Tells when a trace comes a second time, in whatever form. Two traces are one if their events,
 * clocks, processes and ranks are. A saved report has no events, so it is told by its figures.
 */
#ifndef GPUGAP_CLI_REPEATS_H
#define GPUGAP_CLI_REPEATS_H

#include "src/result/result.h"
#include "src/trace/trace.h"

struct identity {
    uint64_t high, low;
};

struct first {
    struct identity identity; /* the key */
    const char *name;
    bool is_saved;
};

/* Where each identity was first seen. All zeros is empty; table_deinit releases it. */
struct firsts {
    TABLE(struct first) all;
};

/* Notes the name, or else tells the user that it counts once. */
bool is_repeat(struct firsts *firsts, struct identity identity, const char *name);

struct identity trace_identity(const struct trace *trace);

/* What a run, or one part of it, was made from. */
struct origin {
    const char *name;
    ARRAY(struct identity) traces, devices;
    bool has_saved, has_rank;
    bool is_repeat;
};

void origin_deinit(struct origin *origin);
void origin_add_devices(struct origin *origin, const struct result *result);
void origin_add(struct origin *origin, const struct origin *part);

/*
 * Sets `is_repeat` where another holds all that one does. With `are_ranks`, saved reports that have
 * no rank are taken to have it in their names, if those differ only in numbers.
 */
void origins_find_repeats(struct origin *origins, size_t count, bool are_ranks);

#endif
