/*
 * Calls on one channel come in the same order on all ranks. The collector numbers them. Otherwise
 * they are counted, unless a kernel is missing or the traces start apart: then those that end
 * together are matched, so that one missing kernel does not shift all later ones.
 */
#include "line_ups.h"

struct matcher {
    struct job *job;
    const struct line_up *line_up;
    size_t *next; /* by seat: its first stop that is left */
    bool is_trial;
    size_t together; /* whole matches so far in which all are there at once */
    ARRAY(uint32_t) nodes, incomplete;
};

static void matcher_deinit(struct matcher *matcher)
{
    free(matcher->next);
    array_deinit(&matcher->nodes);
    array_deinit(&matcher->incomplete);
}

/* The seat's stop so far after its next, or NULL. */
static const struct stop *stop_of(const struct matcher *matcher, size_t seat, size_t ahead)
{
    const struct seat *of = &matcher->line_up->seats.items[seat];
    size_t at = matcher->next[seat] + ahead;
    return at < of->stops.count ? &of->stops.items[at] : NULL;
}

static const struct node *node_of(const struct matcher *matcher, const struct stop *stop)
{
    return &matcher->job->nodes.items[stop->node];
}

static void take(struct matcher *matcher, size_t seat)
{
    *ARRAY_PUSH(&matcher->nodes) = stop_of(matcher, seat, 0)->node;
    matcher->next[seat]++;
}

/* Without one of its ranks, a collective cannot tell who was last. */
static void close_match(struct matcher *matcher)
{
    struct job *job = matcher->job;
    const struct line_up *line_up = matcher->line_up;
    int64_t last_start = INT64_MIN, first_end = INT64_MAX;
    ARRAY_EACH (node, &matcher->nodes) {
        last_start = max64(last_start, job->nodes.items[*node].start);
        first_end = min64(first_end, job->nodes.items[*node].end);
    }
    bool is_whole = matcher->nodes.count == line_up->seats.count,
         is_together = last_start <= first_end + job->tolerance;
    matcher->together += is_whole && is_together;
    bool lacks_ranks =
        line_up->size ? (int64_t)line_up->seats.count < line_up->size : job->lacks_ranks;
    if (!matcher->is_trial && is_whole &&
        (is_together || !line_up->is_barrier || line_up->is_numbered))
        job_add_match(
            job, matcher->nodes.items, matcher->nodes.count,
            (struct match){.is_message = line_up_is_messages(line_up), .lacks_ranks = lacks_ranks},
            line_up->is_barrier);
    else if (!matcher->is_trial)
        ARRAY_EACH (node, &matcher->nodes)
            *ARRAY_PUSH(&matcher->incomplete) = *node;
    matcher->nodes.count = 0;
}

static void match_in_order(struct matcher *matcher)
{
    while (stop_of(matcher, 0, 0)) {
        for (size_t seat = 0; seat < matcher->line_up->seats.count; seat++)
            take(matcher, seat);
        close_match(matcher);
    }
}

static int64_t key_of(const struct matcher *matcher, const struct stop *stop)
{
    return matcher->line_up->is_numbered ? stop->number : node_of(matcher, stop)->end;
}

/* The seat whose next stop comes first, or the count. */
static size_t earliest_seat(const struct matcher *matcher)
{
    size_t count = matcher->line_up->seats.count, earliest = count;
    for (size_t seat = 0; seat < count; seat++)
        if (stop_of(matcher, seat, 0) &&
            (earliest == count || key_of(matcher, stop_of(matcher, seat, 0)) <
                                      key_of(matcher, stop_of(matcher, earliest, 0))))
            earliest = seat;
    return earliest;
}

/* `following` comes after `first` in its seat, and may be the better partner. */
static bool belongs_with(const struct matcher *matcher, const struct stop *stop,
                         const struct stop *first, const struct stop *following)
{
    int64_t key = key_of(matcher, stop);
    if (matcher->line_up->is_numbered)
        return key == first->number;
    return node_of(matcher, stop)->start <= key_of(matcher, first) + matcher->job->tolerance &&
           (!following || key - key_of(matcher, first) <= llabs(key_of(matcher, following) - key));
}

static void match_by_sweep(struct matcher *matcher)
{
    size_t count = matcher->line_up->seats.count;
    for (size_t earliest; (earliest = earliest_seat(matcher)) < count;) {
        const struct stop *first = stop_of(matcher, earliest, 0),
                          *following = stop_of(matcher, earliest, 1);
        for (size_t seat = 0; seat < count; seat++)
            if (seat == earliest ||
                (stop_of(matcher, seat, 0) &&
                 belongs_with(matcher, stop_of(matcher, seat, 0), first, following)))
                take(matcher, seat);
        close_match(matcher);
    }
}

static size_t run(struct matcher *matcher, void (*method)(struct matcher *), bool is_trial)
{
    memset(matcher->next, 0, matcher->line_up->seats.count * sizeof *matcher->next);
    matcher->together = 0;
    matcher->is_trial = is_trial;
    method(matcher);
    return matcher->together;
}

/* A replay must not keep a wait that it cannot explain. */
static void give_usual_transfer(const struct matcher *matcher, size_t first_part)
{
    struct job *job = matcher->job;
    size_t count = job->parts.count - first_part;
    OWNED int64_t *transfers = allocate(count, sizeof *transfers);
    for (size_t i = 0; i < count; i++) {
        const struct node *node = &job->nodes.items[job->parts.items[first_part + i].node];
        transfers[i] = node->end - node->ready;
    }
    int64_t usual = count ? select_percentile(transfers, count, 50) : -1;
    ARRAY_EACH (node, &matcher->incomplete)
        job->nodes.items[*node].usual_transfer = usual;
}

void match_line_ups(struct job *job, const struct line_ups *line_ups)
{
    ARRAY_EACH (line_up, &line_ups->all) {
        if (!line_up_can_match(line_up))
            continue;
        CLEANUP(matcher_deinit)
        struct matcher matcher = {job, line_up, allocate(line_up->seats.count, sizeof(size_t))};
        bool in_order = !line_up->is_numbered;
        ARRAY_EACH (seat, &line_up->seats)
            in_order &= seat->stops.count == line_up->seats.items->stops.count;
        in_order =
            in_order && run(&matcher, match_in_order, true) >= run(&matcher, match_by_sweep, true);
        size_t first_part = job->parts.count;
        run(&matcher, in_order ? match_in_order : match_by_sweep, false);
        give_usual_transfer(&matcher, first_part);
    }
}
