/* One device of one run, with its own rows of the result's lists. */
#ifndef GPUGAP_ANALYZERS_SIDE_H
#define GPUGAP_ANALYZERS_SIDE_H

#include "src/result/result.h"

struct site_rows {
    ARRAY(const struct site_result *) all;
};

struct side {
    const struct result *result;
    const struct device_result *device;
    struct site_rows sites, graph_sites, wait_sites;
    ARRAY(const struct call_result *) calls;
    ARRAY(const struct work_result *) work;
    ARRAY(const struct host_site *) host_sites;
};

/* Whether a saved report of many ranks kept neither its rows nor those of one like it. */
static inline bool side_lacks_rows(const struct side *side)
{
    return side->device->like == side->device - side->result->devices.items;
}

/* By device. All zeros is empty. */
struct sides {
    ARRAY(struct side) all;
};

void sides_init(struct sides *sides, const struct result *result);
void sides_deinit(struct sides *sides);

/*
 * For each of `now`, its counterpart in `before` or NULL: by rank, and then in order, since a
 * scheduler hands out other GPUs and hosts each time. The caller frees it.
 */
const struct side **sides_pair(const struct sides *now, const struct sides *before);

#endif
