#include "job_replay.h"

/* Clocks that are off may make meetings seem to wait for each other in a circle. */
enum { DEEPEST = 64 };

enum progress { UNTOUCHED, UNDER_WAY, DONE };

/* A shift is how much later something happens than it did. */
struct lane {
    const struct job *job;
    struct job_change change;
    int64_t *shifts;   /* by node: of its end */
    uint8_t *progress; /* by node */
    int64_t *latest;   /* by part: the latest new arrival of the match's parts up to it */
    uint32_t *arrived; /* by match: how many of its parts have that */
    int64_t *so_far;   /* by member: its last shift */
    int depth;
};

static void lane_deinit(struct lane *lane)
{
    release(lane->shifts);
    release(lane->progress);
    release(lane->latest);
    release(lane->arrived);
    release(lane->so_far);
}

static int64_t relief_between(const struct member *member, struct relief relief, int64_t start,
                              int64_t end)
{
    if (!relief.curve)
        return 0;
    int64_t in_span = min64(end, member->log->end + member->clock) -
                      max64(start, member->log->start + member->clock);
    return (int64_t)(relief.of_curve * (double)member_between(member, relief.curve, start, end) +
                     relief.of_span * (double)max64(0, in_span));
}

/* What lies in a way's slack is no part of the way. */
static int64_t gain_on(const struct lane *lane, uint32_t index, struct way way, int64_t start,
                       int64_t end)
{
    if (!lane->change.members)
        return 0;
    const struct member *member = &lane->job->members.items[index];
    const struct member_change *change = &lane->change.members[index];
    int64_t idle = relief_between(member, change->idle[0], start, end) +
                   relief_between(member, change->idle[1], start, end),
            compute = relief_between(member, change->compute, start, end),
            busy = way.slack - way.idle;
    return max64(0, idle - way.idle) +
           (compute < 0 ? (busy ? 0 : compute) : max64(0, compute - busy));
}

static int64_t end_shift(struct lane *lane, uint32_t index);

static int64_t shift_by_way(struct lane *lane, const struct node *node, struct way way)
{
    const struct member *member = &lane->job->members.items[node->member];
    uint32_t source = member->first_node + (uint32_t)way.source;
    int64_t from =
        way.source < 0 ? member->log->start + member->clock : lane->job->nodes.items[source].end;
    /* A sampled wait is the sum of several, with the rank's own work between them. */
    int64_t until = node->kind == MEETING_SAMPLED ? node->end : node->start;
    return (way.source < 0 ? 0 : end_shift(lane, source)) - way.slack -
           gain_on(lane, node->member, way, from, until);
}

/* With no ways, it follows the meeting before it. */
static int64_t new_arrival(struct lane *lane, uint32_t index)
{
    const struct node *node = &lane->job->nodes.items[index];
    int64_t shift = INT64_MIN, place = index - lane->job->members.items[node->member].first_node;
    for (uint32_t i = 0; i < node->way_count; i++)
        shift = max64(shift, shift_by_way(lane, node, node->ways[i]));
    return node->start +
           (node->way_count ? shift : shift_by_way(lane, node, (struct way){.source = place - 1}));
}

static int64_t latest_arrival(struct lane *lane, const struct part *part)
{
    const struct job *job = lane->job;
    uint32_t first = job->matches.items[part->match].first_part,
             *arrived = &lane->arrived[part->match];
    while (first + *arrived <= part->last) {
        uint32_t at = first + *arrived;
        int64_t arrival = new_arrival(lane, job->parts.items[at].node);
        lane->latest[at] = at > first ? max64(arrival, lane->latest[at - 1]) : arrival;
        *arrived = (uint32_t)max64(*arrived, at + 1 - first);
    }
    return lane->latest[part->last];
}

static int64_t new_end(struct lane *lane, uint32_t index)
{
    const struct job *job = lane->job;
    const struct node *node = &job->nodes.items[index];
    int64_t ready = new_arrival(lane, index), was_ready = node->start;
    if (node->is_needless && lane->change.drops_needless)
        return ready;
    for (uint32_t at = node->part; at != NONE; at = job->parts.items[at].next) {
        const struct part *part = &job->parts.items[at];
        ready = max64(ready, latest_arrival(lane, part));
        was_ready = max64(was_ready, job->nodes.items[job->parts.items[part->last].node].start);
    }
    return ready + node->end - was_ready - node->unexplained;
}

static int64_t end_shift(struct lane *lane, uint32_t index)
{
    const struct node *node = &lane->job->nodes.items[index];
    if (lane->progress[index] == UNTOUCHED && lane->depth < DEEPEST) {
        lane->progress[index] = UNDER_WAY;
        lane->depth++;
        lane->so_far[node->member] = lane->shifts[index] = new_end(lane, index) - node->end;
        lane->depth--;
        lane->progress[index] = DONE;
    }
    return lane->progress[index] == DONE ? lane->shifts[index] : lane->so_far[node->member];
}

/* Whether a meeting that lacks a partner ends in the stretch. A replay keeps its wait. */
static bool has_hole(const struct job *job, int64_t start, int64_t end)
{
    size_t next = 0;
    SKIP_WHILE(next, job->holes.count, job->holes.items[at] <= start);
    return next < job->holes.count && job->holes.items[next] <= end;
}

struct gain {
    int64_t time, of;
};

/*
 * The share of its time that a member gains. Ranks cut their steps at different places, so it is
 * taken between meetings that are whole steps apart, and that lie in all ranks' steps.
 */
static double gained_share(const struct lane *lane, uint32_t index, int64_t start, int64_t end)
{
    const struct job *job = lane->job;
    const struct member *member = &job->members.items[index];
    const struct node *nodes = job->nodes.items;
    struct gain all = {0}, whole = {0};
    uint32_t last = NONE;
    for (size_t i = 1; i + 1 < member->log->marks.count; i++) {
        uint32_t next =
            member_node_before(job, member, member->log->marks.items[i] + member->clock);
        if (next == NONE || nodes[next].end < start || nodes[next].end > end)
            continue;
        if (last != NONE) {
            struct gain step = {lane->shifts[last] - lane->shifts[next],
                                nodes[next].end - nodes[last].end};
            all = (struct gain){all.time + step.time, all.of + step.of};
            if (!has_hole(job, nodes[last].start - step.of / 2, nodes[next].end))
                whole = (struct gain){whole.time + step.time, whole.of + step.of};
        }
        last = next;
    }
    if (all.of > 0)
        return whole.of > all.of / 4 ? share_of(whole.time, whole.of) : share_of(all.time, all.of);
    last = member_node_before(job, member, job->end);
    int64_t from = last == NONE ? job->start : nodes[last].end;
    return share_of(gain_on(lane, index, (struct way){0}, from, job->end) -
                        (last == NONE ? 0 : lane->shifts[last]),
                    job_span(job));
}

static int64_t replay(const struct job *job, struct job_change change)
{
    size_t members = job->members.count;
    CLEANUP(lane_deinit)
    struct lane lane = {job,
                        change,
                        allocate(job->nodes.count, sizeof(int64_t)),
                        allocate(job->nodes.count, 1),
                        allocate(job->parts.count, sizeof(int64_t)),
                        allocate(job->matches.count, sizeof(uint32_t)),
                        allocate(members, sizeof(int64_t))};
    ARRAY_EACH (node, &job->by_end)
        end_shift(&lane, *node);
    int64_t start = job->start, end = job->end;
    ARRAY_EACH (member, &job->members)
        if (member->is_linked && member->device->iterations.count * 2 > job->steps) {
            start = max64(start, member->log->start + member->clock);
            end = min64(end, member->log->end + member->clock);
        }
    OWNED int64_t *savings = allocate(members, sizeof *savings);
    size_t count = 0;
    for (uint32_t i = 0; i < members; i++) {
        if (!job->members.items[i].is_linked)
            continue;
        double share = gained_share(&lane, i, start, end);
        savings[count++] = (int64_t)((share > 1    ? 1
                                      : share < -1 ? -1
                                                   : share) *
                                     (double)job_whole_span(job));
    }
    return select_percentile(savings, count, 50);
}

/* Untraced ranks are taken to keep up, with the change and without it. */
int64_t job_saving(const struct job *job, struct job_change change)
{
    return max64(0, replay(job, change) -
                        (job->lacks_ranks ? replay(job, (struct job_change){0}) : 0));
}
