/* A job's meetings on one clock, and which of them are one collective. */
#ifndef GPUGAP_ANALYZERS_GRAPH_H
#define GPUGAP_ANALYZERS_GRAPH_H

#include "src/base/table.h"
#include "src/base/units.h"
#include "src/result/rank_log.h"

/* A device of the job. Most ranks have one. */
struct member {
    const struct rank_log *log;
    struct device_result *device;
    int64_t rank;  /* where the traces give none, its process's place among them */
    int64_t clock; /* what to add to its log's times */
    uint32_t first_node, end_node;
    bool is_linked; /* some match in the job's span has it */
    /* In the job's span. What is exposed has no computing to hide it. */
    int64_t exposed_wait, exposed_transfer, exposed;
    int64_t
        with_untraced; /* exposed, in meetings with untraced ranks, after the traced ones came */
    int64_t caused_wait, times_last;
    int64_t in_worst_step,
        in_step; /* of that waiting; the second is in `step`, the latest so far */
    size_t step;
    int64_t sharers;   /* the members on its GPU, itself too; 0 if that is not known */
    const char *doing; /* what makes it late, by the finding that saves `doing_saving`; or NULL */
    int64_t doing_saving;
};

/* A member's meeting. It waits from `start` to `ready`, and transfers from there to `end`. */
struct node {
    int64_t start, ready, end;
    const struct meeting_line *line;
    const struct way *ways;
    uint32_t way_count;
    uint32_t member;
    uint32_t part;  /* its first, or NONE if it is not matched */
    uint32_t cause; /* the node that it waits for, or NONE */
    int64_t bytes;
    uint8_t kind;
    int64_t unexplained; /* the part of its transfer that may be a wait for an untraced rank */
    bool is_needless, is_start_up;
    bool meets_untraced;
    bool lacks_partner; /* a traced rank's part in it is missing */
};

/* A node's place in a match. A kernel with several sends and receives has one for each. */
struct part {
    uint32_t node, match;
    uint32_t last; /* the last of the match's parts that it cannot end without */
    uint32_t next; /* of the same node, or NONE */
};

/* One collective, or a send with its receive. Its parts are in order of arrival. */
struct match {
    uint32_t first_part, end_part;
    bool is_message;
};

struct job {
    struct result *result;
    ARRAY(struct member) members;
    ARRAY(struct node) nodes; /* by member, then start */
    ARRAY(struct part) parts;
    ARRAY(struct match) matches;
    ARRAY(uint32_t) by_end; /* all nodes */
    int64_t size;           /* in ranks, traced or not */
    bool lacks_ranks, is_sampled;
    int64_t tolerance; /* how far the fitted clocks may still be apart */
    /* The steps, or else the whole time; as `reference` has them. */
    const struct member *reference;
    int64_t start, end, steps;
    ARRAY(int64_t) holes; /* where nodes that lack a partner end, in order */
    ARRAY(int64_t) cuts;  /* the span's ends, and between them where steps' last meetings end */
};

/* With a node for each of the logs' meetings, on the hosts' clocks. */
void job_init(struct job *job, struct result *result);
void job_deinit(struct job *job);

/* Moves the member's times by so much. */
void member_shift(struct job *job, struct member *member, int64_t offset);

/* Once the clocks are fitted. */
void job_choose_span(struct job *job);

/* Adds a match of those nodes, which it sorts. In a barrier, none ends before all have arrived. */
void job_add_match(struct job *job, uint32_t *nodes, size_t count, struct match match,
                   bool is_barrier);

/* After the last match. */
void job_close(struct job *job);

/* The member's last matched node that has ended by then, or NONE. */
uint32_t member_node_before(const struct job *job, const struct member *member, int64_t time);

/* Between which two cuts the moment lies, or the nearest. */
size_t job_step_at(const struct job *job, int64_t time);

/* Whether it is one of those that the job's figures are of. */
bool job_counts(const struct job *job, const struct node *node);

static inline int64_t job_span(const struct job *job)
{
    return job->end - job->start;
}

/* With the idle time at the steps' ends that the span lacks. */
static inline int64_t job_whole_span(const struct job *job)
{
    return job_span(job) + job->reference->device->iterations.outside_ns;
}

static inline int64_t node_wait(const struct node *node)
{
    return node->is_start_up ? 0 : node->ready - node->start;
}

static inline int64_t member_between(const struct member *member, const struct curve *curve,
                                     int64_t start, int64_t end)
{
    return curve_between(curve, start - member->clock, end - member->clock);
}

/* The part of the stretch in which the member does not compute. */
static inline int64_t member_exposed(const struct member *member, int64_t start, int64_t end)
{
    return max64(0, end - start - member_between(member, &member->log->compute, start, end));
}

#define EACH_NODE(item, job, member)                                                        \
    for (struct node *item = (member)->end_node ? &(job)->nodes.items[(member)->first_node] \
                                                : NULL;                                     \
         item && item < (job)->nodes.items + (member)->end_node; item++)

/* barriers.c: if most waiting is in no match, replaces the nodes by those that the waits suggest.
 */
void barriers_replace_matches(struct job *job);

/* blame.c: sets the members' sums, and for each node the member that most of its wait is due to. */
void blame_waits(struct job *job, uint32_t *culprits);

/* The member that causes most of the waiting, if the evidence is clear; else NULL. */
const struct member *find_straggler(const struct job *job);

/* suspects.c: for a job with no matches. */
void warn_of_unknown_collectives(const struct job *job);

/* job_summary.c: sets the result's `job`, and what its devices say of it. */
void summarise_job(const struct job *job, const uint32_t *culprits);

#endif
