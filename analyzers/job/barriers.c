/*
 * Samples show that a rank waits in MPI or gloo, but not for whom, and they miss short waits. So
 * waits that overlap in time are taken for one collective of all ranks, which ends when the last of
 * them does. The rank that waits least in it came last.
 */
#include "graph.h"

static bool is_host_wait(const struct node *node)
{
    return node->kind != MEETING_KERNEL;
}

static bool waits_are_unmatched(const struct job *job)
{
    int64_t surplus = 0;
    ARRAY_EACH (node, &job->nodes) {
        int64_t time = member_exposed(&job->members.items[node->member],
                                      max64(node->start, job->start), min64(node->end, job->end));
        surplus += node->part != NONE ? -time : is_host_wait(node) ? time : 0;
    }
    return surplus > 0;
}

struct ends {
    ARRAY(int64_t) times;
};

COMPARE(compare_starts, struct node)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

/* In a pipeline, some rank is always waiting. Then each step is one collective. */
static void find_ends(const struct job *job, struct ends *ends)
{
    enum { WITHOUT_STEPS = 64 };
    CLEANUP(array_deinit) ARRAY(struct node) waits = {0};
    ARRAY_EACH (node, &job->nodes)
        if (is_host_wait(node))
            *ARRAY_PUSH(&waits) = *node;
    ARRAY_SORT(&waits, compare_starts, NULL);
    int64_t step = job_span(job) / (job->steps > 1 ? job->steps : WITHOUT_STEPS), start = 0;
    ARRAY_EACH (wait, &waits) {
        if (ends->times.count && wait->start <= *ARRAY_LAST(&ends->times) &&
            wait->start - start > step - step / 10)
            *ARRAY_LAST(&ends->times) = wait->start - 1;
        if (!ends->times.count || wait->start > *ARRAY_LAST(&ends->times)) {
            *ARRAY_PUSH(&ends->times) = wait->end;
            start = wait->start;
        }
        *ARRAY_LAST(&ends->times) = max64(*ARRAY_LAST(&ends->times), wait->end);
    }
}

/* Fills the member's node for each barrier. Each gets the line of its longest wait, or none. */
static int64_t gather_waits(const struct job *job, const struct member *member,
                            const struct ends *ends, struct node *barriers)
{
    const int64_t *times = ends->times.items;
    OWNED int64_t *longest = allocate(ends->times.count, sizeof *longest);
    for (size_t i = 0; i < ends->times.count; i++)
        barriers[i] = (struct node){times[i],
                                    times[i],
                                    times[i],
                                    .member = (uint32_t)(member - job->members.items),
                                    .part = NONE,
                                    .cause = NONE,
                                    .kind = MEETING_SAMPLED};
    int64_t reached = INT64_MIN, total = 0;
    size_t at = 0;
    EACH_NODE (wait, job, member)
        for (int64_t start = max64(reached, wait->start);
             is_host_wait(wait) && start < wait->end;) {
            while (at + 1 < ends->times.count && times[at] <= start)
                at++;
            reached = at + 1 < ends->times.count ? min64(wait->end, times[at]) : wait->end;
            barriers[at].ready = barriers[at].start -= reached - start;
            if (reached - start > longest[at]) {
                longest[at] = reached - start;
                barriers[at].line = wait->line;
                barriers[at].bytes = wait->bytes;
                barriers[at].is_needless = wait->is_needless;
            }
            total += reached - start;
            start = reached;
        }
    return total;
}

static int most_waiting_first(const void *left, const void *right, const void *context)
{
    const int64_t *totals = context;
    ORDER_BY(totals[*(const uint32_t *)right], totals[*(const uint32_t *)left]);
    return 0;
}

/* Of ranks that were not seen waiting, the one that waits least in all is taken as last. */
static void match_barriers(struct job *job, size_t count, const int64_t *totals)
{
    size_t members = job->members.count;
    OWNED uint32_t *order = allocate(members, sizeof *order);
    OWNED uint32_t *nodes = allocate(members, sizeof *nodes);
    for (uint32_t member = 0; member < members; member++)
        order[member] = member;
    sort_items(order, members, sizeof *order, most_waiting_first, totals);
    for (size_t barrier = 0; barrier < count; barrier++) {
        for (size_t i = 0; i < members; i++)
            nodes[i] = (uint32_t)(order[i] * count + barrier);
        job_add_match(job, nodes, members, (struct match){0}, true);
        const struct node *longest = &job->nodes.items[nodes[0]];
        for (size_t i = 0; i < members; i++) {
            struct node *node = &job->nodes.items[nodes[i]];
            node->meets_untraced = job->lacks_ranks;
            node->is_needless = node->line ? node->is_needless : longest->is_needless;
            node->line = node->line ? node->line : longest->line;
        }
    }
}

void barriers_replace_matches(struct job *job)
{
    if (!waits_are_unmatched(job))
        return;
    CLEANUP(array_deinit) struct ends ends = {0};
    find_ends(job, &ends);
    size_t count = ends.times.count, all = count * job->members.count;
    struct node *nodes = allocate(all, sizeof *nodes);
    OWNED int64_t *totals = allocate(job->members.count, sizeof *totals);
    for (size_t i = 0; i < job->members.count; i++) {
        struct member *member = &job->members.items[i];
        totals[i] = gather_waits(job, member, &ends, nodes + i * count);
        member->first_node = (uint32_t)(i * count);
        member->end_node = (uint32_t)((i + 1) * count);
    }
    array_deinit(&job->nodes);
    job->nodes.raw = (struct array){nodes, all, all};
    job->parts.count = job->matches.count = 0;
    job->is_sampled = true;
    match_barriers(job, count, totals);
}
