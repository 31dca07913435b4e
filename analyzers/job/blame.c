/*
 * A wait is charged to the rank that came last. But that one may be late because it waited for a
 * third since the two last met. So far as it waited longer than the first did in that time, the
 * charge goes on to whoever its own waiting was due to.
 */
#include "graph.h"

enum {
    FURTHEST_BACK = 256, /* meetings */
    LEAST_PERCENT = 3,   /* of the step; ranks that do the same work differ by less */
};

struct blame {
    struct job *job;
    uint32_t *culprits;
    int64_t *exposed_waits; /* by node */
};

static bool meets(const struct job *job, const struct node *node, uint32_t member)
{
    for (uint32_t part = node->part; part != NONE; part = job->parts.items[part].next) {
        const struct match *match = &job->matches.items[job->parts.items[part].match];
        if (match->end_part - match->first_part == job->members.count)
            return true;
        for (uint32_t other = match->first_part; other < match->end_part; other++)
            if (job->nodes.items[job->parts.items[other].node].member == member)
                return true;
    }
    return false;
}

struct earlier_waits {
    int64_t time;
    uint32_t culprit; /* of most of it; NONE for a rank that was not traced */
};

/* The waiting before a node, since its member last met `other`. */
static struct earlier_waits waits_before(const struct blame *blame, uint32_t index, uint32_t other)
{
    const struct job *job = blame->job;
    const struct node *nodes = job->nodes.items;
    struct earlier_waits waits = {0, NONE};
    int64_t margin = 0;
    for (uint32_t at = index; at > job->members.items[nodes[index].member].first_node &&
                              index - at < FURTHEST_BACK && !meets(job, &nodes[at - 1], other);
         at--) {
        int64_t time = nodes[at - 1].ready <= nodes[index].start ? blame->exposed_waits[at - 1] : 0;
        uint32_t culprit = blame->culprits[at - 1];
        waits.time += time;
        margin += culprit == waits.culprit ? time : -time;
        if (margin < 0) {
            waits.culprit = culprit;
            margin = -margin;
        }
    }
    return waits;
}

static void add_caused(const struct job *job, struct member *member, const struct node *node,
                       int64_t wait)
{
    size_t step = job_step_at(job, node->ready);
    member->in_step = (step == member->step ? member->in_step : 0) + wait;
    member->step = step;
    member->in_worst_step = max64(member->in_worst_step, member->in_step);
    member->caused_wait += wait;
}

static void charge(const struct blame *blame, uint32_t index)
{
    struct job *job = blame->job;
    const struct node *node = &job->nodes.items[index];
    int64_t wait = node_wait(node), passed_on = 0;
    if (!wait)
        return;
    uint32_t late = job->nodes.items[node->cause].member;
    struct earlier_waits earlier = waits_before(blame, node->cause, node->member);
    if (earlier.time && earlier.culprit != node->member)
        passed_on = max64(0, min64(wait, earlier.time - waits_before(blame, index, late).time));
    blame->culprits[index] = passed_on * 2 > wait ? earlier.culprit : late;
    if (!job_counts(job, node))
        return;
    add_caused(job, &job->members.items[late], node, wait - passed_on);
    if (passed_on && earlier.culprit != NONE)
        add_caused(job, &job->members.items[earlier.culprit], node, passed_on);
}

/* Meetings on several streams may overlap. */
static void sum_member(const struct job *job, struct member *member)
{
    int64_t reached = INT64_MIN;
    EACH_NODE (node, job, member) {
        if (!job_counts(job, node))
            continue;
        int64_t start = max64(reached, node->is_start_up ? node->ready : node->start),
                waiting = member_exposed(member, start, node->ready),
                transferring = member_exposed(member, max64(start, node->ready), node->end);
        member->is_linked |= node->part != NONE;
        member->exposed_wait += waiting;
        member->exposed_transfer += node->part != NONE ? transferring : 0;
        member->with_untraced += node->meets_untraced ? transferring : 0;
        member->exposed += waiting + transferring;
        reached = max64(reached, node->end);
    }
}

void blame_waits(struct job *job, uint32_t *culprits)
{
    OWNED int64_t *exposed_waits = allocate(job->nodes.count, sizeof *exposed_waits);
    for (size_t node = 0; node < job->nodes.count; node++) {
        culprits[node] = NONE;
        const struct node *at = &job->nodes.items[node];
        exposed_waits[node] = member_exposed(&job->members.items[at->member], at->start,
                                             at->start + node_wait(at) + at->unexplained);
    }
    ARRAY_EACH (node, &job->by_end)
        charge(&(struct blame){job, culprits, exposed_waits}, *node);
    ARRAY_EACH (match, &job->matches) {
        const struct node *first = &job->nodes.items[job->parts.items[match->first_part].node],
                          *last = &job->nodes.items[job->parts.items[match->end_part - 1].node];
        job->members.items[last->member].times_last +=
            job_counts(job, last) && node_wait(first) > 0;
    }
    ARRAY_EACH (member, &job->members)
        sum_member(job, member);
}

/* A trace may cover only a part of the job's span. */
static int64_t exposed_in_span(const struct job *job, const struct member *member)
{
    int64_t covered = min64(job->end, member->log->end + member->clock) -
                      max64(job->start, member->log->start + member->clock);
    return job->steps < 2 ? member->exposed
                          : (int64_t)((double)job_span(job) *
                                      share_of(min64(member->exposed, covered), covered));
}

/*
 * One bad step makes no straggler. In a pipeline of equal stages, all waiting leads to the last
 * one. So a straggler must also be busy with its own work for longer than the usual rank, and not
 * just waiting its turn on a shared GPU. And if ranks are missing, it must hold the others up for
 * longer than all of them then wait together, perhaps for one of those.
 */
const struct member *find_straggler(const struct job *job)
{
    const struct member *worst = job->members.items;
    int64_t all = 0;
    ARRAY_EACH (member, &job->members) {
        worst = member->caused_wait > worst->caused_wait ? member : worst;
        all += member->caused_wait;
    }
    size_t count = 0;
    OWNED int64_t *others = allocate(job->members.count, sizeof *others);
    ARRAY_EACH (member, &job->members)
        if (member != worst && member->is_linked)
            others[count++] = exposed_in_span(job, member);
    int64_t lead = select_percentile(others, count, 51) - exposed_in_span(job, worst) -
                   (worst->sharers > 1
                        ? member_between(worst, &worst->log->queued, job->start, job->end)
                        : 0),
            least = job_span(job) / 100 * LEAST_PERCENT;
    bool is_clear =
        worst->caused_wait * 2 > all &&
        worst->caused_wait - (job->cuts.count > 3 ? worst->in_worst_step : 0) >= least &&
        lead >= least && lead > 0 && lead > worst->with_untraced;
    return is_clear ? worst : NULL;
}
