/* Sets of stretches of time. */
#ifndef GPUGAP_ANALYZERS_INTERVALS_H
#define GPUGAP_ANALYZERS_INTERVALS_H

#include "src/base/sort.h"

struct interval {
    int64_t start, end;
};

/* All zeros is empty. All but intervals_add need it normalised: in order, and apart. */
struct intervals {
    ARRAY(struct interval) list;
    ARRAY(int64_t) totals; /* by interval: the length of all up to its end */
};

void intervals_deinit(struct intervals *set);

void intervals_add(struct intervals *set, int64_t start, int64_t end);
void intervals_normalise(struct intervals *set);
void intervals_clip(struct intervals *set, int64_t start, int64_t end);
void intervals_subtract(struct intervals *set, const struct intervals *holes);

/* The first interval that ends at or after `time`; the count if there is none. */
static inline size_t intervals_find(const struct intervals *set, int64_t time)
{
    size_t low = 0;
    SKIP_WHILE(low, set->list.count, set->list.items[at].end < time);
    return low;
}

/* The last interval that starts before `time`, of those from `first` on, which must be one. */
static inline size_t intervals_last_before(const struct intervals *set, size_t first, int64_t time)
{
    size_t low = first + 1;
    if (low < set->list.count && set->list.items[low].start < time) {
        SKIP_WHILE(low, set->list.count, set->list.items[at].start < time);
    }
    return low - 1;
}

/*
 * Whether the stretch shares some time with the set; an empty stretch, whether it lies in the set.
 */
static inline bool intervals_touch(const struct intervals *set, int64_t start, int64_t end)
{
    size_t at = intervals_find(set, start + (end > start));
    return at < set->list.count && set->list.items[at].start < end + (end == start);
}

/* How much of the stretch lies in the set. */
int64_t intervals_overlap(const struct intervals *set, int64_t start, int64_t end);
int64_t intervals_length(const struct intervals *set);

#endif
