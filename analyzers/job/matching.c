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
    ARRAY(uint32_t) nodes;
};

static void matcher_deinit(struct matcher *matcher)
{
    release(matcher->next);
    array_deinit(&matcher->nodes);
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
    if (!matcher->is_trial && is_whole &&
        (is_together || !line_up->is_barrier || line_up->is_numbered))
        job_add_match(job, matcher->nodes.items, matcher->nodes.count,
                      (struct match){.is_message = line_up_is_messages(line_up)},
                      line_up->is_barrier);
    else if (!matcher->is_trial)
        ARRAY_EACH (node, &matcher->nodes)
            job->nodes.items[*node].lacks_partner = true;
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

/* Stops of the first seat and the second that end together, and of which one waited for the other.
 */
static bool next_anchor(const struct matcher *matcher, size_t ahead[2])
{
    int64_t tolerance = matcher->job->tolerance;
    while (stop_of(matcher, 0, ahead[0]) && stop_of(matcher, 1, ahead[1])) {
        const struct node *a = node_of(matcher, stop_of(matcher, 0, ahead[0])),
                          *b = node_of(matcher, stop_of(matcher, 1, ahead[1]));
        if (llabs(a->end - b->end) <= tolerance && llabs(a->start - b->start) > 2 * tolerance &&
            max64(a->end - a->start, b->end - b->start) / 2 >
                min64(a->end - a->start, b->end - b->start))
            return true;
        ahead[a->end > b->end]++;
    }
    return false;
}

/* Takes that many stops of each seat. Where they differ, the last ones are paired. */
static void match_backwards(struct matcher *matcher, size_t counts[2])
{
    while (counts[0] || counts[1]) {
        size_t most = counts[0] > counts[1] ? counts[0] : counts[1];
        for (size_t seat = 0; seat < 2; seat++)
            if (counts[seat] == most) {
                take(matcher, seat);
                counts[seat]--;
            }
        close_match(matcher);
    }
}

/* A small message is left for its receiver, so only some pairs end together. The rest are counted.
 */
static void match_between_anchors(struct matcher *matcher)
{
    for (size_t ahead[2] = {0}; next_anchor(matcher, ahead);) {
        ahead[0]++;
        ahead[1]++;
        match_backwards(matcher, ahead);
    }
    while (stop_of(matcher, 0, 0) || stop_of(matcher, 1, 0)) {
        for (size_t seat = 0; seat < 2; seat++)
            if (stop_of(matcher, seat, 0))
                take(matcher, seat);
        close_match(matcher);
    }
}

typedef void method_fn(struct matcher *matcher);

static size_t run(struct matcher *matcher, method_fn *method, bool is_trial)
{
    memset(matcher->next, 0, matcher->line_up->seats.count * sizeof *matcher->next);
    matcher->together = 0;
    matcher->is_trial = is_trial;
    method(matcher);
    return matcher->together;
}

static method_fn *choose_method(struct matcher *matcher)
{
    const struct line_up *line_up = matcher->line_up;
    if (line_up->is_numbered)
        return match_by_sweep;
    bool counts_agree = true;
    ARRAY_EACH (seat, &line_up->seats)
        counts_agree &= seat->stops.count == line_up->seats.items->stops.count;
    size_t ahead[2] = {0};
    method_fn *by_time = line_up_is_messages(line_up) && next_anchor(matcher, ahead)
                             ? match_between_anchors
                             : match_by_sweep;
    return counts_agree && run(matcher, match_in_order, true) >= run(matcher, by_time, true)
               ? match_in_order
               : by_time;
}

static void mark_untraced(struct job *job, const struct line_up *line_up)
{
    if (job->lacks_ranks && (!line_up->size || (int64_t)line_up->seats.count < line_up->size))
        ARRAY_EACH (seat, &line_up->seats)
            ARRAY_EACH (stop, &seat->stops)
                job->nodes.items[stop->node].meets_untraced = true;
}

void match_line_ups(struct job *job, const struct line_ups *line_ups)
{
    ARRAY_EACH (line_up, &line_ups->all) {
        mark_untraced(job, line_up);
        if (!line_up_can_match(line_up))
            continue;
        CLEANUP(matcher_deinit)
        struct matcher matcher = {job, line_up, allocate(line_up->seats.count, sizeof(size_t))};
        run(&matcher, choose_method(&matcher), false);
    }
}
