/* Fits the members' clocks to each other: by collectives where they have them, else by messages. */
#include "pairing.h"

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
    ORDER_BY(b->is_numbered, a->is_numbered);
    ORDER_BY(b->seats.items->stops.count, a->seats.items->stops.count);
    return 0;
}

static void allow_for(struct job *job, struct clock_fit fit)
{
    job->tolerance = max64(job->tolerance, min64(fit.width, MOST_TOLERANCE / 4) * 4);
}

static void join_by_collectives(struct job *job, struct agreement *rings,
                                const struct line_ups *line_ups, bool are_barriers)
{
    CLEANUP(array_deinit) ARRAY(uint32_t) order = {0};
    ARRAY_EACH (line_up, &line_ups->all)
        if (line_up_can_match(line_up) && !line_up_is_messages(line_up) &&
            line_up->is_barrier == are_barriers)
            *ARRAY_PUSH(&order) = (uint32_t)(line_up - line_ups->all.items);
    ARRAY_SORT(&order, most_telling_first, line_ups->all.items);
    ARRAY_EACH (row, &order) {
        const struct line_up *line_up = &line_ups->all.items[*row];
        const struct seat *first = line_up->seats.items;
        ARRAY_EACH (seat, &line_up->seats) {
            if (rings[first->member].leader == rings[seat->member].leader)
                continue;
            struct clock_fit fit = fit_seats(&(struct seats){job, line_up, first, seat});
            if (fit.is_found) {
                join(job, rings, first->member, seat->member, fit.offset);
                allow_for(job, fit);
            }
        }
    }
}

/* The receiver's clock must be shifted by at least `least` more than the sender's. */
struct bound {
    uint32_t sender, receiver;
    int64_t least, width;
};

struct bounds {
    ARRAY(struct bound) all;
    int64_t *message_times; /* by member: the mean length of its kernels with messages */
};

static void bounds_deinit(struct bounds *bounds)
{
    array_deinit(&bounds->all);
    release(bounds->message_times);
}

/* Of the kernels with so many bytes in messages, the shortest is taken to have waited for none. */
struct transfers {
    TABLE(struct {
        int64_t bytes;
        int64_t least;
    })
    all;
};

static void measure_messages(const struct job *job, const struct line_ups *line_ups,
                             struct transfers *transfers, int64_t *means)
{
    OWNED int64_t *counts = allocate(job->members.count, sizeof *counts);
    ARRAY_EACH (line_up, &line_ups->all)
        for (size_t seat = 0; line_up_is_messages(line_up) && seat < line_up->seats.count; seat++)
            ARRAY_EACH (stop, &line_up->seats.items[seat].stops) {
                const struct node *node = &job->nodes.items[stop->node];
                int64_t *least = &TABLE_ROW(&transfers->all, &node->bytes)->least,
                        length = node->end - node->start;
                *least = *least ? min64(*least, length) : length;
                means[node->member] += (length - means[node->member]) / ++counts[node->member];
            }
}

/* A bound that the clocks meet exactly shows that they agree. */
static void find_bounds(struct job *job, struct agreement *rings, const struct line_ups *line_ups,
                        struct bounds *bounds)
{
    CLEANUP(table_deinit) struct transfers transfers = {0};
    measure_messages(job, line_ups, &transfers, bounds->message_times);
    ARRAY_EACH (line_up, &line_ups->all) {
        if (!line_up_is_messages(line_up) || !line_up_can_match(line_up))
            continue;
        const struct seat *both = line_up->seats.items, *receiver = &both[!both->receives],
                          *sender = &both[both->receives];
        if (rings[sender->member].leader == rings[receiver->member].leader)
            continue;
        int64_t bytes = job->nodes.items[receiver->stops.items->node].bytes;
        struct clock_fit fit = fit_seats(&(struct seats){job, line_up, sender, receiver,
                                                         TABLE_ROW(&transfers.all, &bytes)->least});
        int64_t apart =
            job->members.items[receiver->member].clock - job->members.items[sender->member].clock;
        if (fit.is_found && llabs(fit.offset) <= LEAST_TOLERANCE)
            join(job, rings, sender->member, receiver->member, fit.offset);
        else if (fit.is_found)
            *ARRAY_PUSH(&bounds->all) =
                (struct bound){sender->member, receiver->member, apart + fit.offset, fit.width};
    }
    ARRAY_EACH (bound, &bounds->all)
        bound->least -=
            job->members.items[bound->receiver].clock - job->members.items[bound->sender].clock;
}

/* What a bound may do. Those whose distances vary may come from a wrong pairing. */
enum use { RAISE_IF_SHARP, PLACE_RECEIVER, PLACE_SENDER, USE_COUNT };

struct placing {
    const struct agreement *rings;
    int64_t *shifts; /* by leader; INT64_MIN until it has a place */
    uint32_t root;
    int64_t widest; /* for a sharp bound */
};

static bool apply_bound(const struct placing *placing, const struct bound *bound, enum use use)
{
    int64_t *sender = &placing->shifts[placing->rings[bound->sender].leader],
            *receiver = &placing->shifts[placing->rings[bound->receiver].leader];
    bool may_raise =
        use == RAISE_IF_SHARP ? bound->width <= placing->widest : *receiver == INT64_MIN;
    if (use == PLACE_SENDER && *sender == INT64_MIN && *receiver != INT64_MIN)
        *sender = *receiver - bound->least;
    else if (may_raise && *sender != INT64_MIN && sender != receiver &&
             receiver != &placing->shifts[placing->root] &&
             *receiver < *sender + bound->least - LEAST_TOLERANCE)
        *receiver = *sender + bound->least;
    else
        return false;
    return true;
}

COMPARE(sharpest_first, struct bound)
{
    ORDER_BY(a->width, b->width);
    return 0;
}

/*
 * A kernel with several messages ends after the last of them, so one sender gives only a bound. But
 * whoever waits, waits for somebody: from the rank that waits least, each is placed as early as all
 * its senders allow. One that only sends is placed by its receiver.
 */
static void join_by_messages(struct job *job, struct agreement *rings,
                             const struct line_ups *line_ups)
{
    size_t count = job->members.count;
    CLEANUP(bounds_deinit)
    struct bounds bounds = {.message_times = allocate(count, sizeof(int64_t))};
    find_bounds(job, rings, line_ups, &bounds);
    if (!bounds.all.count)
        return;
    uint32_t root = bounds.all.items[0].sender;
    ARRAY_EACH (bound, &bounds.all)
        root =
            bounds.message_times[bound->sender] < bounds.message_times[root] ? bound->sender : root;
    OWNED int64_t *shifts = allocate(count, sizeof *shifts);
    for (uint32_t member = 0; member < count; member++)
        shifts[member] = member == rings[root].leader ? 0 : INT64_MIN;
    ARRAY_SORT(&bounds.all, sharpest_first, NULL);
    struct placing placing = {rings, shifts, rings[root].leader,
                              bounds.all.items[0].width * 4 + 2 * MICROSECOND};
    for (enum use use = 0; use < USE_COUNT; use++)
        for (size_t round = 0, moved = 1; moved && round < count; round++) {
            moved = 0;
            ARRAY_EACH (bound, &bounds.all)
                moved += apply_bound(&placing, bound, use);
        }
    int64_t clock = job->members.items[root].clock;
    for (uint32_t leader = 0; leader < count; leader++)
        if (shifts[leader] != INT64_MIN)
            join(job, rings, root, leader, shifts[leader] + job->members.items[root].clock - clock);
}

void fit_clocks(struct job *job, const struct line_ups *line_ups)
{
    OWNED struct agreement *rings = allocate(job->members.count, sizeof *rings);
    for (uint32_t member = 0; member < job->members.count; member++)
        rings[member] = (struct agreement){member, member, 1};
    job->tolerance = LEAST_TOLERANCE;
    join_sharers(job, rings);
    join_by_collectives(job, rings, line_ups, true);
    join_by_messages(job, rings, line_ups);
    join_by_collectives(job, rings, line_ups, false);
}
