/*
 * A collective ends at the same moment on all its ranks, so the usual distance between two ranks'
 * ends is that between their clocks. One trace may start some collectives after another. The right
 * pairing is then the one whose distances agree best, since no two steps take quite the same time.
 */
#include "line_ups.h"

enum {
    MOST_PAIRS = 128,
    MOST_LAG = 8,        /* beyond what the clocks or the counts suggest */
    FEWEST_TO_SHIFT = 8, /* among fewer calls, a wrong pairing may agree by chance */
};

/* On four GPUs of one host, ends were 14 us apart at the median, and 90% were within 0.3 ms. */
#define LEAST_TOLERANCE (20 * MICROSECOND)
#define MOST_TOLERANCE MILLISECOND

struct pairing {
    int64_t lag; /* the other's stop that goes with the first one's first */
    size_t count;
    int64_t distances[MOST_PAIRS]; /* in order */
    int64_t offset, width;         /* the middle of the third that lie closest, and their range */
};

struct seats {
    const struct job *job;
    const struct line_up *line_up;
    const struct seat *one, *other;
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

/* A small message may be left for a receiver that comes later. Only a wait shows that ends agree.
 */
static bool tells_time(const struct seats *seats, const struct node *a, const struct node *b)
{
    int64_t one = a->end - a->start, other = b->end - b->start;
    return seats->line_up->is_barrier ||
           max64(one, other) / 2 > min64(one, other) + LEAST_TOLERANCE;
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
        const struct node *a = node_at(seats->job, seats->one, stop),
                          *b = node_at(seats->job, seats->other, stop + lag);
        if (tells_time(seats, a, b))
            pairing.distances[pairing.count++] = a->end - b->end;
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

static double agreeing_share(const struct pairing *pairing, int64_t tolerance)
{
    int64_t agreeing = 0;
    for (size_t i = 0; i < pairing->count; i++)
        agreeing += llabs(pairing->distances[i] - pairing->offset) <= tolerance;
    return share_of(agreeing, (int64_t)pairing->count);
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

/* Of those that agree about equally well: one that bears the clocks out, or else the least lag. */
static struct pairing choose_pairing(const struct seats *seats)
{
    const struct seat *one = seats->one, *other = seats->other;
    if (seats->line_up->is_numbered)
        return pair_at(seats, one->stops.items->number - other->stops.items->number);
    if (one->stops.count == other->stops.count && one->stops.count < FEWEST_TO_SHIFT)
        return pair_at(seats, 0);
    CLEANUP(array_deinit) struct pairings tried = {0};
    try_lags(seats, &tried);
    int64_t tolerance = INT64_MAX / 2, last = (int64_t)one->stops.count - 1,
            spacing = (node_at(seats->job, one, last)->end - node_at(seats->job, one, 0)->end) /
                      max64(1, last);
    ARRAY_EACH (pairing, &tried.all)
        tolerance = min64(tolerance, pairing->width);
    tolerance = max64(2 * tolerance, 2 * MICROSECOND);
    double best = 0;
    ARRAY_EACH (pairing, &tried.all)
        best =
            agreeing_share(pairing, tolerance) > best ? agreeing_share(pairing, tolerance) : best;
    struct pairing chosen = {0};
    int64_t least = INT64_MAX;
    ARRAY_EACH (pairing, &tried.all) {
        bool bears_out = llabs(pairing->offset) <= min64(spacing / 4, MOST_TOLERANCE);
        int64_t doubt = bears_out ? -1 : llabs(pairing->lag);
        if (agreeing_share(pairing, tolerance) >= best * (bears_out ? 0.5 : 0.9) && doubt < least) {
            chosen = *pairing;
            least = doubt;
        }
    }
    return chosen;
}

/* Members whose clocks agree form a ring. */
struct agreement {
    uint32_t leader, next, size;
};

/* Shifts the smaller ring. `offset` is what `other` would have to be shifted by. */
static void join(struct job *job, struct agreement *rings, uint32_t one, uint32_t other,
                 int64_t offset)
{
    uint32_t stays = rings[one].leader, moves = rings[other].leader;
    if (stays == moves)
        return;
    if (rings[stays].size < rings[moves].size) {
        moves = stays;
        stays = rings[other].leader;
        offset = -offset;
    }
    for (uint32_t at = moves; rings[at].leader == moves; at = rings[at].next) {
        rings[at].leader = stays;
        member_shift(job, &job->members.items[at], offset);
    }
    uint32_t next = rings[stays].next;
    rings[stays].next = rings[moves].next;
    rings[moves].next = next;
    rings[stays].size += rings[moves].size;
}

/* They take turns on it, so their ends differ. But they have one clock. */
static void join_sharers(struct job *job, struct agreement *rings)
{
    CLEANUP(names_deinit) struct names gpus = {0};
    OWNED uint32_t *firsts = allocate(job->members.count + 1, sizeof *firsts);
    for (uint32_t member = 0; member < job->members.count; member++) {
        size_t known = names_count(&gpus);
        uint32_t gpu = names_add(&gpus, job->members.items[member].log->gpu);
        if (gpu == known)
            firsts[gpu] = member;
        else if (gpu)
            join(job, rings, firsts[gpu], member, 0);
    }
}

static int most_telling_first(const void *left, const void *right, const void *context)
{
    const struct line_up *all = context, *a = &all[*(const uint32_t *)left],
                         *b = &all[*(const uint32_t *)right];
    ORDER_BY(b->is_barrier, a->is_barrier);
    ORDER_BY(b->is_numbered, a->is_numbered);
    ORDER_BY(b->seats.items->stops.count, a->seats.items->stops.count);
    return 0;
}

void fit_clocks(struct job *job, const struct line_ups *line_ups)
{
    OWNED struct agreement *rings = allocate(job->members.count, sizeof *rings);
    for (uint32_t member = 0; member < job->members.count; member++)
        rings[member] = (struct agreement){member, member, 1};
    join_sharers(job, rings);
    CLEANUP(array_deinit) ARRAY(uint32_t) order = {0};
    for (uint32_t row = 0; row < line_ups->all.count; row++)
        if (line_up_can_match(&line_ups->all.items[row]))
            *ARRAY_PUSH(&order) = row;
    ARRAY_SORT(&order, most_telling_first, line_ups->all.items);
    job->tolerance = LEAST_TOLERANCE;
    ARRAY_EACH (row, &order) {
        const struct line_up *line_up = &line_ups->all.items[*row];
        const struct seat *first = line_up->seats.items;
        ARRAY_EACH (seat, &line_up->seats) {
            if (rings[first->member].leader == rings[seat->member].leader)
                continue;
            struct pairing pairing = choose_pairing(&(struct seats){job, line_up, first, seat});
            if (!pairing.count)
                continue;
            join(job, rings, first->member, seat->member, pairing.offset);
            job->tolerance = max64(job->tolerance, min64(pairing.width, MOST_TOLERANCE / 4) * 4);
        }
    }
}
