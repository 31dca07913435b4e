/* The fixes for how a job's work is spread: over ranks, over a pipeline's stages, and over GPUs. */
#include "job_findings.h"

enum {
    LEAST_IMBALANCE = 3, /* percent of the step; GPUs of one kind differ by less */
    LEAST_PART = 10,     /* for a bound that only a new arrangement of the job can reach */
};

static bool is_in_pipeline(const struct job *job, const struct node *node)
{
    return node->part != NONE && job->parts.items[node->part].next == NONE &&
           job->matches.items[job->parts.items[node->part].match].is_message;
}

static int64_t compute_in(const struct job *job, const struct member *member, size_t step)
{
    return member_between(member, &member->log->compute, job->cuts.items[step],
                          job->cuts.items[step + 1]);
}

/* Stages can only hand work to each other. Other ranks may have a slow GPU, which can be replaced.
 */
static bool work_is_conserved(const struct job *job)
{
    int64_t surplus = 0;
    ARRAY_EACH (node, &job->nodes)
        if (job_counts(job, node))
            surplus += is_in_pipeline(job, node) ? node_wait(node) : -node_wait(node);
    return surplus > 0;
}

/* By step: what each rank that is traced in it would compute for. The caller frees it. */
static int64_t *find_fair_shares(const struct job *job, bool is_conserved)
{
    int64_t *shares = allocate(job->cuts.count, sizeof *shares);
    OWNED int64_t *times = allocate(job->members.count, sizeof *times);
    for (size_t step = 0; step + 1 < job->cuts.count; step++) {
        int64_t count = 0, sum = 0;
        ARRAY_EACH (member, &job->members)
            if (member->is_linked && (times[count] = compute_in(job, member, step)) > 0)
                sum += times[count++];
        shares[step] =
            is_conserved ? sum / max64(1, count) : select_percentile(times, (size_t)count, 50);
    }
    return shares;
}

static int64_t add_excess(const struct job *job, const struct member *member, const int64_t *shares,
                          bool is_conserved, struct curve *excess)
{
    int64_t before = 0, total = 0, own = 0;
    size_t step = SIZE_MAX;
    ARRAY_EACH (stretch, &member->log->compute.stretches) {
        int64_t time = stretch->total - before,
                middle = stretch->start + (stretch->end - stretch->start) / 2 + member->clock;
        before = stretch->total;
        if (!member->is_linked || middle < job->start || middle > job->end)
            continue;
        if (step != job_step_at(job, middle))
            own = compute_in(job, member, step = job_step_at(job, middle));
        if (own > shares[step] || is_conserved)
            total += (int64_t)((double)time * share_of(own - shares[step], max64(own, time)));
        *ARRAY_PUSH(&excess->stretches) =
            (struct curve_stretch){stretch->start, stretch->end, total};
    }
    return total;
}

static void add_imbalance(const struct job *job, const int64_t *excess, int64_t saving)
{
    size_t most = 0;
    for (size_t i = 0; i < job->members.count; i++)
        most = excess[i] > excess[most] ? i : most;
    const struct member *chief = &job->members.items[most];
    struct finding *finding =
        job_new_finding(job, "balance-ranks", "Balance the GPU work", chief, saving);
    for (size_t i = 0; i < job->members.count; i++)
        if (excess[i] * 2 >= excess[most]) {
            finding_add_rank(finding, &job->members.items[i]);
            blame_finding(job, finding, &job->members.items[i], "GPU work");
        }
    bool moves = saving / 3 * 2 > excess[most];
    int64_t own = member_between(chief, &chief->log->compute, job->start, job->end);
    finding->evidence = moves ? "In each step some rank computes for longer than the others, which "
                                "wait for it. Which rank that is changes."
                              : names_format(&job->result->names,
                                             "Rank %lld computes for %s, which is %s more than is "
                                             "usual in this job, and the others wait for it.",
                                             (long long)chief->rank, job_time_words(job, own),
                                             format_time(excess[most] / max64(1, job->steps)).text);
    finding->advice = moves ? "Give the ranks equal work in each step: group samples by length, or "
                              "pack them to one size."
                            : "Compare its table of GPU work with another rank's. If it runs more, "
                              "spread the data or the layers more evenly. If the same kernels take "
                              "longer, look at that GPU with nvidia-smi -q -d CLOCK,PERFORMANCE.";
    finding->advice_source = "NVIDIA: nvidia-smi";
}

void try_balance(const struct job *job)
{
    size_t count = job->members.count;
    bool is_conserved = work_is_conserved(job);
    OWNED int64_t *shares = find_fair_shares(job, is_conserved);
    OWNED int64_t *excess = allocate(count, sizeof *excess);
    OWNED struct curve *curves = allocate(count, sizeof *curves);
    OWNED struct member_change *changes = allocate(count, sizeof *changes);
    for (size_t i = 0; i < count; i++) {
        excess[i] = add_excess(job, &job->members.items[i], shares, is_conserved, &curves[i]);
        changes[i].compute = (struct relief){&curves[i], 1};
    }
    int64_t saving = job_saving(job, (struct job_change){changes});
    if (job_can_blame(job, saving) && saving >= job_span(job) / 100 * LEAST_IMBALANCE)
        add_imbalance(job, excess, saving);
    for (size_t i = 0; i < count; i++)
        array_deinit(&curves[i].stretches);
}

/* What even the busiest stage of each step waits for. */
static int64_t find_bubble(const struct job *job)
{
    size_t steps = job->cuts.count - 1;
    OWNED int64_t *least = NULL;
    ARRAY_EACH (member, &job->members) {
        OWNED int64_t *waits = allocate(steps, sizeof *waits);
        bool is_stage = false;
        EACH_NODE (node, job, member)
            if (is_in_pipeline(job, node) && job_counts(job, node)) {
                is_stage = true;
                for (size_t step = job_step_at(job, node->start);
                     step <= job_step_at(job, node->ready); step++)
                    waits[step] += member_exposed(member, max64(node->start, job->cuts.items[step]),
                                                  min64(node->ready, job->cuts.items[step + 1]));
            }
        for (size_t step = 0; is_stage && least && step < steps; step++)
            least[step] = min64(least[step], waits[step]);
        if (is_stage && !least) {
            least = waits;
            waits = NULL;
        }
    }
    int64_t bubble = 0;
    for (size_t step = 0; least && step < steps; step++)
        bubble += least[step];
    return bubble;
}

/* With m microbatches and p stages, the bubble is (p - 1) / m of the work: see the GPipe paper. */
void try_filling_pipeline(const struct job *job)
{
    int64_t bubble = find_bubble(job), saving = bubble - bubble / 4;
    if (saving <= 0 || bubble < job_span(job) / LEAST_PART)
        return;
    struct finding *finding =
        job_new_finding(job, "fill-pipeline", "Fill the pipeline", job->reference, saving);
    ARRAY_EACH (member, &job->members)
        finding_add_rank(finding, member);
    finding->evidence =
        names_format(&job->result->names,
                     "Even the busiest stage waits in sends and receives for %s. The saving is "
                     "that of four times as many microbatches, if they stay as efficient.",
                     job_time_words(job, bubble));
    finding->advice =
        "Cut each step into more microbatches, or choose a schedule that interleaves the stages, "
        "such as ScheduleInterleaved1F1B in torch.distributed.pipelining.";
    finding->advice_source = "PyTorch: Pipeline Parallelism";
}

int64_t try_own_gpus(const struct job *job)
{
    OWNED struct member_change *changes = allocate(job->members.count, sizeof *changes);
    const struct member *chief = NULL;
    int64_t longest = 0;
    for (size_t i = 0; i < job->members.count; i++) {
        const struct member *member = &job->members.items[i];
        int64_t queued = member_between(member, &member->log->queued, job->start, job->end);
        if (member->sharers < 2)
            continue;
        changes[i].idle[0] = (struct relief){&member->log->queued, 1};
        chief = queued > longest ? member : chief;
        longest = max64(longest, queued);
    }
    int64_t saving = chief ? job_saving(job, (struct job_change){changes}) : 0;
    if (!saving || saving < job_span(job) / LEAST_PART)
        return 0;
    struct finding *finding =
        job_new_finding(job, "stop-sharing-gpu", "Stop sharing the GPU", chief, saving);
    for (size_t i = 0; i < job->members.count; i++)
        if (job->members.items[i].sharers > 1)
            finding_add_rank(finding, &job->members.items[i]);
    finding->evidence = names_format(
        &job->result->names,
        "%lld ranks take turns on one GPU, and the work of rank %lld waits in its queue for %s.",
        (long long)chief->sharers, (long long)chief->rank, job_time_words(job, longest));
    finding->advice = "Give each rank a GPU of its own, chosen by its local rank; or run fewer "
                      "ranks; or let them run side by side under MPS.";
    finding->advice_source = "NVIDIA: Multi-Process Service";
    return saving;
}
