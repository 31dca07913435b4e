/* Pairs one process's NVTX edges into ranges. */
#ifndef GPUGAP_IMPORT_SPOOL_RANGES_H
#define GPUGAP_IMPORT_SPOOL_RANGES_H

#include "collectors/spool_format.h"
#include "src/trace/trace.h"

/* What an edge that ends a range names: an id, or for a pushed range its thread and domain. */
struct range_key {
    uint64_t id;
    uint32_t thread, domain;
};

struct open_range {
    struct range range;
    uint64_t id;    /* 0 for a pushed range */
    uint32_t outer; /* the one before it with the same key, + 1 */
    bool has_ended;
};

struct innermost_range {
    struct range_key key;
    uint32_t open; /* + 1 */
};

/* All zeros is empty. */
struct spool_ranges {
    ARRAY(struct open_range) open; /* also some that have ended since the last sweep */
    TABLE(struct innermost_range) innermost;
    size_t ended;
    /* Ranges that ended before CUDA started. After a fork they may turn out to be the parent's. */
    ARRAY(struct range) early;
    bool settled;
};

/* `range` holds the edge's time as its start, and its thread, name and domain. */
void spool_ranges_add(struct spool_ranges *ranges, enum spool_edge edge, uint64_t id,
                      struct range range, struct trace *trace);

void spool_ranges_reset(struct spool_ranges *ranges, bool forked);

/* CUDA has started in this process, so the ranges so far are its own. */
void spool_ranges_settle(struct spool_ranges *ranges, struct trace *trace);

/* Adds those still open to the trace, as open, and releases the rest. */
void spool_ranges_finish(struct spool_ranges *ranges, struct trace *trace);

#endif
