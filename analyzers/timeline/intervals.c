#include "intervals.h"

#include "src/base/sort.h"

void intervals_deinit(struct intervals *set)
{
    array_deinit(&set->list);
    array_deinit(&set->totals);
}

void intervals_add(struct intervals *set, int64_t start, int64_t end)
{
    if (end < start)
        return;
    int64_t total = intervals_length(set) + (end - start);
    *ARRAY_PUSH(&set->list) = (struct interval){start, end};
    *ARRAY_PUSH(&set->totals) = total;
}

/* After the first `count` have been rewritten. */
static void keep(struct intervals *set, size_t count)
{
    set->list.count = set->totals.count = 0;
    for (size_t i = 0; i < count; i++)
        intervals_add(set, set->list.items[i].start, set->list.items[i].end);
}

COMPARE(compare_intervals, struct interval)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

void intervals_normalise(struct intervals *set)
{
    ARRAY_SORT(&set->list, compare_intervals, NULL);
    size_t kept = 0;
    ARRAY_EACH (interval, &set->list) {
        struct interval *last = kept ? &set->list.items[kept - 1] : NULL;
        if (last && interval->start <= last->end)
            last->end = max64(last->end, interval->end);
        else
            set->list.items[kept++] = *interval;
    }
    keep(set, kept);
}

void intervals_clip(struct intervals *set, int64_t start, int64_t end)
{
    size_t kept = 0;
    ARRAY_EACH (interval, &set->list) {
        struct interval clipped = {max64(interval->start, start), min64(interval->end, end)};
        if (clipped.start < clipped.end)
            set->list.items[kept++] = clipped;
    }
    keep(set, kept);
}

void intervals_subtract(struct intervals *set, const struct intervals *holes)
{
    struct intervals rest = {0};
    ARRAY_EACH (interval, &set->list) {
        int64_t from = interval->start;
        for (size_t i = intervals_find(holes, from + 1);
             i < holes->list.count && holes->list.items[i].start < interval->end; i++) {
            if (holes->list.items[i].start > from)
                intervals_add(&rest, from, holes->list.items[i].start);
            from = holes->list.items[i].end;
        }
        if (from < interval->end || from == interval->start)
            intervals_add(&rest, from, interval->end);
    }
    intervals_deinit(set);
    *set = rest;
}

int64_t intervals_overlap(const struct intervals *set, int64_t start, int64_t end)
{
    const struct interval *all = set->list.items;
    size_t first = intervals_find(set, start);
    if (start >= end || first == set->list.count || all[first].start >= end)
        return 0;
    start = max64(start, all[first].start);
    if (end <= all[first].end)
        return end - start;
    size_t last = intervals_last_before(set, first, end);
    return (all[first].end - start) + (set->totals.items[last] - set->totals.items[first]) -
           (all[last].end - min64(end, all[last].end));
}

int64_t intervals_length(const struct intervals *set)
{
    return set->totals.count ? *ARRAY_LAST(&set->totals) : 0;
}
