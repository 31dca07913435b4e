#include "pairing.h"

#include <math.h>

enum {
    MOST_PAIRS = 128,
    MOST_LAG = 8,        /* beyond what the clocks or the counts suggest */
    CLEAR_FACTOR = 3,    /* distances that lie this much closer do not do so by chance */
    FEWEST_TO_SHIFT = 8, /* among fewer calls, a wrong pairing may agree by chance */
};

struct pairing {
    int64_t lag; /* the other's stop that goes with the first one's first */
    size_t count;
    int64_t distances[MOST_PAIRS]; /* in order */
    int64_t offset, width;         /* the middle of the third that lie closest, and their range */
};

static const struct node *node_at(const struct job *job, const struct seat *seat, int64_t stop)
{
    return &job->nodes.items[seat->stops.items[stop].node];
}

COMPARE(compare_distances, int64_t)
{
    ORDER_BY(*a, *b);
    return 0;
}

/* A root may leave before the others come, and a message be left for later. A wait tells the time.
 */
static bool tells_time(const struct seats *seats, const struct node *a, const struct node *b)
{
    int64_t one = a->end - a->start, other = b->end - b->start;
    return line_up_is_messages(seats->line_up)
               ? other > seats->transfer + LEAST_TOLERANCE
               : seats->line_up->is_barrier ||
                     max64(one, other) / 2 > min64(one, other) + LEAST_TOLERANCE;
}

/* The other's stop that goes with this one, or -1. */
static int64_t partner_of(const struct seats *seats, int64_t stop, int64_t lag)
{
    if (!seats->line_up->is_numbered)
        return stop + lag;
    const struct stop *others = seats->other->stops.items;
    int64_t number = seats->one->stops.items[stop].number, found = 0,
            count = (int64_t)seats->other->stops.count;
    SKIP_WHILE(found, count, others[at].number < number);
    return found < count && others[found].number == number ? found : -1;
}

static struct pairing pair_at(const struct seats *seats, int64_t lag)
{
    struct pairing pairing = {lag};
    int64_t ones = (int64_t)seats->one->stops.count, others = (int64_t)seats->other->stops.count,
            first = max64(0, -lag), count = min64(ones, others - lag) - first;
    if (count * 2 < min64(ones, others) && !seats->line_up->is_numbered)
        return pairing;
    for (int64_t i = 0; i < min64(count, MOST_PAIRS); i++) {
        int64_t stop = first + i * count / min64(count, MOST_PAIRS);
        int64_t partner = partner_of(seats, stop, lag);
        if (partner < 0)
            continue;
        const struct node *a = node_at(seats->job, seats->one, stop),
                          *b = node_at(seats->job, seats->other, partner);
        if (tells_time(seats, a, b))
            pairing.distances[pairing.count++] =
                (line_up_is_messages(seats->line_up) ? a->start + seats->transfer : a->end) -
                b->end;
    }
    int64_t *all = pairing.distances;
    sort_items(all, pairing.count, sizeof *all, compare_distances, NULL);
    size_t together = pairing.count < FEWEST_TO_SHIFT ? pairing.count : (pairing.count + 2) / 3;
    pairing.width = INT64_MAX;
    for (size_t i = 0; together && i + together <= pairing.count; i++)
        if (all[i + together - 1] - all[i] < pairing.width) {
            pairing.width = all[i + together - 1] - all[i];
            pairing.offset = all[i + (together - 1) / 2] +
                             (all[i + together / 2] - all[i + (together - 1) / 2]) / 2;
        }
    return pairing;
}

/* The lag at which the clocks, as they stand, would be right. */
static int64_t lag_by_clocks(const struct seats *seats)
{
    int64_t middle = (int64_t)seats->one->stops.count / 2, stop = 0,
            end = node_at(seats->job, seats->one, middle)->end;
    SKIP_WHILE(stop, (int64_t)seats->other->stops.count,
               node_at(seats->job, seats->other, at)->end < end);
    return stop - middle;
}

struct pairings {
    ARRAY(struct pairing) all;
};

static void try_lags(const struct seats *seats, struct pairings *tried)
{
    const int64_t around[] = {0, lag_by_clocks(seats),
                              (int64_t)seats->other->stops.count -
                                  (int64_t)seats->one->stops.count};
    for (size_t i = 0; i < COUNT_OF(around); i++)
        for (int64_t lag = around[i] - MOST_LAG; lag <= around[i] + MOST_LAG; lag++) {
            bool is_new = true;
            for (size_t earlier = 0; earlier < i; earlier++)
                is_new &= llabs(lag - around[earlier]) > MOST_LAG;
            if (is_new && (*ARRAY_PUSH(&tried->all) = pair_at(seats, lag)).count == 0)
                tried->all.count--;
        }
}

static struct clock_fit fit_of(const struct pairing *pairing)
{
    return (struct clock_fit){pairing->count > 0, pairing->offset, pairing->width};
}

static double agreeing_share(const struct pairing *pairing, int64_t tolerance)
{
    int64_t agreeing = 0;
    for (size_t i = 0; i < pairing->count; i++)
        agreeing += llabs(pairing->distances[i] - pairing->offset) <= tolerance;
    return share_of(agreeing, (int64_t)pairing->count);
}

/* Of those that agree about equally well: one that bears the clocks out, or else the least lag. */
static struct clock_fit choose_pairing(const struct pairings *tried, int64_t spacing)
{
    OWNED int64_t *widths = allocate(tried->all.count, sizeof *widths);
    for (size_t i = 0; i < tried->all.count; i++)
        widths[i] = tried->all.items[i].width;
    int64_t widest =
                (select_percentile(widths, tried->all.count, 0) + MICROSECOND / 2) * CLEAR_FACTOR,
            least = INT64_MAX;
    double best = 0;
    ARRAY_EACH (pairing, &tried->all)
        best = fmax(best, agreeing_share(pairing, widest));
    struct clock_fit chosen = {0};
    ARRAY_EACH (pairing, &tried->all) {
        bool bears_out = llabs(pairing->offset) <= min64(spacing / 4, MOST_TOLERANCE);
        int64_t doubt = bears_out ? -1 : llabs(pairing->lag);
        if (doubt < least && (bears_out ? pairing->width <= widest * CLEAR_FACTOR
                                        : pairing->width <= widest &&
                                              agreeing_share(pairing, widest) >= best * 0.7)) {
            chosen = fit_of(pairing);
            least = doubt;
        }
    }
    return chosen;
}

struct clock_fit fit_seats(const struct seats *seats)
{
    const struct seat *one = seats->one, *other = seats->other;
    int64_t count = (int64_t)one->stops.count;
    if (seats->line_up->is_numbered ||
        (one->stops.count == other->stops.count && count < FEWEST_TO_SHIFT)) {
        struct pairing pairing =
            pair_at(seats, seats->line_up->is_numbered
                               ? one->stops.items->number - other->stops.items->number
                               : 0);
        return fit_of(&pairing);
    }
    CLEANUP(array_deinit) struct pairings tried = {0};
    try_lags(seats, &tried);
    return choose_pairing(
        &tried,
        (node_at(seats->job, one, count - 1)->end - node_at(seats->job, one, 0)->end) / count);
}
