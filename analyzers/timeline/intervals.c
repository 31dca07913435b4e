#include "intervals.h"

#include "src/base/sort.h"

void intervals_deinit(struct intervals *set)
{
    array_deinit(&set->list);
}

void intervals_add(struct intervals *set, int64_t start, int64_t end)
{
    if (end >= start)
        *ARRAY_PUSH(&set->list) = (struct interval){start, end};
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
    set->list.count = kept;
}

void intervals_clip(struct intervals *set, int64_t start, int64_t end)
{
    size_t kept = 0;
    ARRAY_EACH (interval, &set->list) {
        struct interval clipped = {max64(interval->start, start), min64(interval->end, end)};
        if (clipped.start < clipped.end)
            set->list.items[kept++] = clipped;
    }
    set->list.count = kept;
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
    int64_t total = 0;
    for (size_t i = intervals_find(set, start);
         i < set->list.count && set->list.items[i].start < end; i++)
        total +=
            max64(0, min64(end, set->list.items[i].end) - max64(start, set->list.items[i].start));
    return total;
}

int64_t intervals_length(const struct intervals *set)
{
    return intervals_overlap(set, INT64_MIN, INT64_MAX);
}
