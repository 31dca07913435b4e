#include "graph.h"

#include <assert.h>

/* Clocks that are further apart say nothing, and sums of times must not overflow. */
#define FURTHEST (INT64_C(1) << 58)

/* A step's last call on the host may begin this long after the last work that it waits for. */
#define WAKE_UP (200 * MICROSECOND)

static void add_nodes(struct job *job, struct member *member)
{
    const struct rank_log *log = member->log;
    member->first_node = (uint32_t)job->nodes.count;
    ARRAY_EACH (meeting, &log->meetings)
        *ARRAY_PUSH(&job->nodes) = (struct node){meeting->start,
                                                 meeting->start,
                                                 meeting->end,
                                                 &log->lines.items[meeting->line],
                                                 .member = (uint32_t)(member - job->members.items),
                                                 .part = NONE,
                                                 .cause = NONE,
                                                 .kind = (uint8_t)meeting->kind,
                                                 .is_needless = meeting->needless};
    member->end_node = (uint32_t)job->nodes.count;
    ARRAY_EACH (way, &log->ways) {
        struct node *node = &job->nodes.items[member->first_node + way->meeting];
        node->ways = node->way_count++ ? node->ways : way;
    }
    ARRAY_EACH (tie, &log->ties) {
        struct node *node = &job->nodes.items[member->first_node + tie->meeting];
        node->bytes = min64(node->bytes + tie->bytes, INT64_C(1) << 40);
    }
}

/* Processes that one rank starts inherit its number, as those of mp.spawn do under srun. */
static bool ranks_are_known(const struct job *job)
{
    CLEANUP(table_deinit)
    TABLE(struct {
        int64_t rank;
        const char *process;
    })
    owners = {0};
    ARRAY_EACH (member, &job->members) {
        int64_t rank = member->device->rank;
        const char **owner = &TABLE_ROW(&owners, &rank)->process;
        if (rank < 0 || rank >= LARGEST_JOB ||
            (member->log->ties.count && *owner && strcmp(*owner, member->log->process) != 0))
            return false;
        *owner = member->log->ties.count ? member->log->process : *owner;
    }
    return true;
}

static void number_ranks(struct job *job)
{
    CLEANUP(names_deinit) struct names processes = {0};
    bool has_ranks = ranks_are_known(job);
    CLEANUP(table_deinit) TABLE(int64_t) ranks = {0};
    ARRAY_EACH (member, &job->members) {
        member->rank = has_ranks ? member->device->rank
                                 : (int64_t)names_add(&processes, member->log->process) - 1;
        member->rank = max64(0, member->rank);
        TABLE_INTERN(&ranks, &member->rank);
        job->size =
            max64(job->size, max64(member->rank + 1, has_ranks ? member->log->job_size : 0));
    }
    job->lacks_ranks = job->size > (int64_t)ranks.count;
}

static void count_sharers(struct job *job)
{
    CLEANUP(names_deinit) struct names gpus = {0};
    OWNED int64_t *users = allocate(job->members.count + 1, sizeof *users);
    ARRAY_EACH (member, &job->members)
        users[names_add(&gpus, member->log->gpu)] += member->log->gpu[0] != '\0';
    ARRAY_EACH (member, &job->members)
        member->sharers = users[names_add(&gpus, member->log->gpu)];
}

void job_init(struct job *job, struct result *result)
{
    *job = (struct job){result};
    ARRAY_EACH (log, &result->rank_logs)
        *ARRAY_PUSH(&job->members) = (struct member){log, &result->devices.items[log->device]};
    number_ranks(job);
    count_sharers(job);
    ARRAY_EACH (member, &job->members) {
        add_nodes(job, member);
        int64_t apart = member->log->epoch / 2 - job->members.items[0].log->epoch / 2;
        if (llabs(apart) < FURTHEST)
            member_shift(job, member, member->log->epoch - job->members.items[0].log->epoch);
    }
}

void job_deinit(struct job *job)
{
    array_deinit(&job->members);
    array_deinit(&job->nodes);
    array_deinit(&job->parts);
    array_deinit(&job->matches);
    array_deinit(&job->by_end);
    array_deinit(&job->cuts);
    array_deinit(&job->holes);
}

void member_shift(struct job *job, struct member *member, int64_t offset)
{
    member->clock += offset;
    EACH_NODE (node, job, member) {
        node->start += offset;
        node->ready += offset;
        node->end += offset;
    }
}

/* A late rank's first step starts after its delay, at its first work. The longest span is whole. */
void job_choose_span(struct job *job)
{
    OWNED int64_t *counts = allocate(job->members.count, sizeof *counts);
    for (size_t i = 0; i < job->members.count; i++)
        counts[i] = job->members.items[i].device->iterations.count;
    int64_t steps = select_percentile(counts, job->members.count, 51);
    job->steps = max64(0, steps);
    job->start = INT64_MAX;
    job->end = INT64_MIN;
    ARRAY_EACH (member, &job->members) {
        const struct rank_log *log = member->log,
                              *chosen = job->reference ? job->reference->log : NULL;
        if (member->device->iterations.count == steps &&
            (!chosen || log->end - log->start > chosen->end - chosen->start))
            job->reference = member;
        job->start = min64(job->start, log->start + member->clock);
        job->end = max64(job->end, log->end + member->clock);
    }
    assert(job->reference);
    const struct rank_log *log = job->reference->log;
    /* Ranks that do not overlap in time have no span together. */
    if (job->steps > 1 || job_span(job) / 2 > log->end - log->start) {
        job->start = log->start + job->reference->clock;
        job->end = log->end + job->reference->clock;
    }
}

static int compare_arrivals(const void *left, const void *right, const void *context)
{
    const struct node *nodes = context;
    ORDER_BY(nodes[*(const uint32_t *)left].start, nodes[*(const uint32_t *)right].start);
    return 0;
}

void job_add_match(struct job *job, uint32_t *nodes, size_t count, struct match match,
                   bool is_barrier)
{
    struct node *all = job->nodes.items;
    sort_items(nodes, count, sizeof *nodes, compare_arrivals, all);
    match.first_part = (uint32_t)job->parts.count;
    match.end_part = match.first_part + (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        struct node *node = &all[nodes[i]];
        size_t after = is_barrier ? count : i + 1;
        SKIP_WHILE(after, count, all[nodes[at]].start < node->end);
        *ARRAY_PUSH(&job->parts) =
            (struct part){nodes[i], (uint32_t)job->matches.count,
                          match.first_part + (uint32_t)after - 1, node->part};
        node->part = (uint32_t)job->parts.count - 1;
        int64_t ready = min64(all[nodes[after - 1]].start, node->end);
        if (ready > node->ready) {
            node->ready = ready;
            node->cause = nodes[after - 1];
        }
    }
    *ARRAY_PUSH(&job->matches) = match;
}

uint32_t member_node_before(const struct job *job, const struct member *member, int64_t time)
{
    enum { FURTHEST_BACK = 1024 };
    const struct node *nodes = job->nodes.items;
    uint32_t next = member->first_node;
    SKIP_WHILE(next, member->end_node, nodes[at].start <= time);
    for (uint32_t at = next; at > member->first_node && next - at < FURTHEST_BACK; at--)
        if (nodes[at - 1].part != NONE && nodes[at - 1].end <= time)
            return at - 1;
    return NONE;
}

size_t job_step_at(const struct job *job, int64_t time)
{
    size_t step = 0;
    SKIP_WHILE(step, job->cuts.count - 2, job->cuts.items[at + 1] <= time);
    return step;
}

bool job_counts(const struct job *job, const struct node *node)
{
    return node->end > job->start && node->ready <= job->end + WAKE_UP &&
           (node->kind != MEETING_SAMPLED || job->is_sampled);
}

/*
 * Ranks begin their traces, or leave their set-up, at different times. So the waiting in the first
 * collective, and in the rest of its step, is start-up if no later wait is nearly as long.
 */
static void find_start_up(struct job *job)
{
    int64_t until = INT64_MIN;
    ARRAY_EACH (member, &job->members)
        EACH_NODE (node, job, member)
            if (node->part != NONE) {
                until = until == INT64_MIN ? node->end : min64(until, node->end);
                break;
            }
    if (job->cuts.count > 3 && until > job->start)
        until = max64(until, job->cuts.items[1]);
    int64_t longest[2] = {0};
    ARRAY_EACH (node, &job->nodes)
        longest[node->ready >= until] = max64(longest[node->ready >= until], node_wait(node));
    ARRAY_EACH (node, &job->nodes)
        node->is_start_up = node->ready < until && longest[0] > longest[1] + longest[1] / 4;
}

/* Whatever exceeds the shortest transfer of as many bytes. */
static void find_unexplained(struct job *job)
{
    CLEANUP(table_deinit)
    TABLE(struct {
        int64_t key[2];
        int64_t time;
    })
    shortest = {0};
    for (int pass = 0; pass < 2 && job->lacks_ranks && !job->is_sampled; pass++)
        ARRAY_EACH (node, &job->nodes) {
            const int64_t key[] = {node->bytes,
                                   (int64_t)hash_bytes(node->line->call, strlen(node->line->call))};
            int64_t *least = &TABLE_ROW(&shortest, &key)->time, transfer = node->end - node->ready;
            *least = *least ? min64(*least, transfer) : transfer;
            node->unexplained = node->meets_untraced ? transfer - *least : 0;
        }
}

static int compare_ends(const void *left, const void *right, const void *context)
{
    const struct node *nodes = context;
    ORDER_BY(nodes[*(const uint32_t *)left].end, nodes[*(const uint32_t *)right].end);
    return 0;
}

void job_close(struct job *job)
{
    for (uint32_t node = 0; node < job->nodes.count; node++)
        *ARRAY_PUSH(&job->by_end) = node;
    ARRAY_SORT(&job->by_end, compare_ends, job->nodes.items);
    ARRAY_EACH (node, &job->by_end)
        if (job->nodes.items[*node].lacks_partner)
            *ARRAY_PUSH(&job->holes) = job->nodes.items[*node].end;
    const struct member *reference = job->reference;
    *ARRAY_PUSH(&job->cuts) = job->start;
    for (size_t i = 1; i + 1 < reference->log->marks.count; i++) {
        uint32_t node =
            member_node_before(job, reference, reference->log->marks.items[i] + reference->clock);
        int64_t cut = node == NONE ? job->start : job->nodes.items[node].end;
        if (cut > *ARRAY_LAST(&job->cuts) && cut < job->end)
            *ARRAY_PUSH(&job->cuts) = cut;
    }
    *ARRAY_PUSH(&job->cuts) = job->end;
    find_start_up(job);
    find_unexplained(job);
}
