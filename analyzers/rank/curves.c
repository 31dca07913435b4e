#include "curves.h"

/* Waits that only other ranks show may cut a step anywhere. A long run gets no more than these. */
enum { STRETCHES_A_STEP = 16, MOST_STRETCHES = 1 << 14 };

COMPARE(compare_times, int64_t)
{
    ORDER_BY(*a, *b);
    return 0;
}

void cuts_init(struct cuts *cuts, const struct rank_log *log, int64_t steps)
{
    int64_t stretches =
        steps ? min64(steps * STRETCHES_A_STEP, MOST_STRETCHES) : MOST_STRETCHES / 16;
    *cuts = (struct cuts){.longest = (log->end - log->start) / stretches};
    *ARRAY_PUSH(&cuts->times) = log->start;
    *ARRAY_PUSH(&cuts->times) = log->end;
    ARRAY_EACH (meeting, &log->meetings) {
        *ARRAY_PUSH(&cuts->times) = meeting->start;
        *ARRAY_PUSH(&cuts->times) = meeting->end;
    }
    ARRAY_SORT(&cuts->times, compare_times, NULL);
}

void cuts_deinit(struct cuts *cuts)
{
    array_deinit(&cuts->times);
}

void curve_add(struct growing_curve *growing, const struct cuts *cuts, int64_t start, int64_t end,
               int64_t amount)
{
    struct curve *curve = &growing->curve;
    struct curve_stretch *last = curve->stretches.count ? ARRAY_LAST(&curve->stretches) : NULL;
    start = last ? max64(start, last->end) : start;
    amount = min64(amount, end - start);
    if (amount <= 0)
        return;
    int64_t total = (last ? last->total : 0) + amount;
    if (last && end <= growing->limit) {
        *last = (struct curve_stretch){last->start, end, total};
        return;
    }
    *ARRAY_PUSH(&curve->stretches) = (struct curve_stretch){start, end, total};
    size_t next = 0;
    SKIP_WHILE(next, cuts->times.count, cuts->times.items[at] <= start);
    growing->limit = min64(start + cuts->longest,
                           next < cuts->times.count ? cuts->times.items[next] : INT64_MAX);
}
