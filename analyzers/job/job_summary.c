#include "graph.h"

enum { MOST_LINES = 32 };

struct line_sum {
    uint32_t key; /* its words, interned */
    struct collective_result line;
    int64_t count, bytes; /* of the member that is being summed */
    uint32_t member;
};

struct caused_at {
    uint32_t key[2]; /* a line and a culprit */
    int64_t wait;
};

struct sums {
    struct names words;
    TABLE(struct {
        const struct meeting_line *key;
        uint32_t row;
    })
    known;
    TABLE(struct line_sum) lines;
    TABLE(struct caused_at) caused;
};

static void sums_deinit(struct sums *sums)
{
    names_deinit(&sums->words);
    table_deinit(&sums->known);
    table_deinit(&sums->lines);
    table_deinit(&sums->caused);
}

/* Lines that read the same are one. */
static uint32_t line_of(struct sums *sums, const struct meeting_line *line)
{
    static const struct meeting_line unknown = {"", {"", 0, "", "", "", "", "", {"", 0, ""}}};
    line = line ? line : &unknown;
    uint32_t *row = &TABLE_ROW(&sums->known, &line)->row;
    if (*row)
        return *row - 1;
    TEXT(words);
    text_format(&words, "%s ", line->call);
    place_describe(&words, &line->place);
    uint32_t key = names_add(&sums->words, words.data);
    size_t count = sums->lines.count;
    *row = TABLE_INTERN(&sums->lines, &key) + 1;
    if (sums->lines.count > count)
        ARRAY_LAST(&sums->lines)->line =
            (struct collective_result){line->call, line->place, .last_rank = -1};
    return *row - 1;
}

static void add_node(struct sums *sums, const struct job *job, const struct node *node,
                     uint32_t culprit)
{
    uint32_t row = line_of(sums, node->line);
    struct line_sum *sum = &sums->lines.items[row];
    if (sum->member != node->member)
        *sum = (struct line_sum){sum->key, sum->line, .member = node->member};
    sum->line.count = max64(sum->line.count, ++sum->count);
    sum->line.bytes =
        max64(sum->line.bytes, sum->bytes = min64(sum->bytes + node->bytes, INT64_MAX / 2));
    sum->line.wait_ns += node_wait(node);
    sum->line.transfer_ns += node->part != NONE ? node->end - node->ready : 0;
    if (culprit == NONE)
        return;
    const uint32_t key[] = {row, culprit};
    int64_t caused = TABLE_ROW(&sums->caused, &key)->wait += node_wait(node);
    if (caused > sum->line.last_wait_ns) {
        sum->line.last_wait_ns = caused;
        sum->line.last_rank = job->members.items[culprit].rank;
    }
}

COMPARE(costliest_first, struct line_sum)
{
    ORDER_BY(b->line.wait_ns + b->line.transfer_ns, a->line.wait_ns + a->line.transfer_ns);
    ORDER_BY(b->line.count, a->line.count);
    return 0;
}

/* A line's key is one more than its row was before the lines were sorted. */
static void add_marks(struct sums *sums, const struct job *job, const uint32_t *culprits)
{
    OWNED int64_t *places = allocate(sums->lines.count, sizeof *places);
    for (size_t i = 0; i < sums->lines.count; i++)
        places[sums->lines.items[i].key - 1] = i < MOST_LINES ? (int64_t)i : -1;
    ARRAY_EACH (node, &job->nodes) {
        const struct member *member = &job->members.items[node->member];
        uint32_t culprit = culprits[node - job->nodes.items];
        if (node->part != NONE && job_counts(job, node) && node->end > node->start)
            *ARRAY_PUSH(&job->result->collectives) = (struct collective_mark){
                member->log->device,
                node->start - member->clock,
                node->ready - node->start,
                node->end - node->ready,
                places[line_of(sums, node->line)],
                culprit == NONE ? -1 : job->members.items[culprit].log->device};
    }
}

static void sum_lines(const struct job *job, const uint32_t *culprits, struct job_result *summary)
{
    CLEANUP(sums_deinit) struct sums sums = {0};
    ARRAY_EACH (node, &job->nodes)
        if (job_counts(job, node))
            add_node(&sums, job, node, culprits[node - job->nodes.items]);
    ARRAY_SORT(&sums.lines, costliest_first, NULL);
    ARRAY_EACH (sum, &sums.lines) {
        summary->wait_ns += sum->line.wait_ns;
        summary->transfer_ns += sum->line.transfer_ns;
        if (summary->lines.count < MOST_LINES)
            *ARRAY_PUSH(&summary->lines) = sum->line;
    }
    add_marks(&sums, job, culprits);
}

COMPARE(latest_first, struct late_rank)
{
    ORDER_BY(b->caused_wait_ns, a->caused_wait_ns);
    return 0;
}

void summarise_job(const struct job *job, const uint32_t *culprits)
{
    struct job_result *summary = &job->result->job;
    *summary = (struct job_result){job->size, .steps = job->steps,
                                   .step_ns = job_whole_span(job) / max64(1, job->steps),
                                   .is_sampled = job->is_sampled};
    OWNED bool *is_traced = allocate((size_t)job->size, sizeof *is_traced);
    int64_t earliest = INT64_MAX;
    ARRAY_EACH (member, &job->members)
        earliest = min64(earliest, member->clock);
    ARRAY_EACH (member, &job->members) {
        is_traced[member->rank] = true;
        member->device->rank_wait_ns = member->exposed_wait;
        member->device->clock_ns = member->clock - earliest;
        summary->compute_ns += member_between(member, &member->log->compute, job->start, job->end);
        summary->exposed_wait_ns += member->exposed_wait;
        summary->exposed_transfer_ns += member->exposed_transfer;
        if (member->caused_wait)
            *ARRAY_PUSH(&summary->late) = (struct late_rank){
                member->rank, member->log->device, member->caused_wait, member->times_last, ""};
    }
    ARRAY_SORT(&summary->late, latest_first, NULL);
    for (int64_t rank = 0; rank < job->size; rank++)
        if (!is_traced[rank])
            *ARRAY_PUSH(&summary->missing_ranks) = rank;
    ARRAY_EACH (match, &job->matches)
        summary->collectives +=
            job_counts(job, &job->nodes.items[job->parts.items[match->end_part - 1].node]);
    ARRAY_EACH (node, &job->nodes)
        summary->unmatched += node->part == NONE && job_counts(job, node);
    sum_lines(job, culprits, summary);
}
