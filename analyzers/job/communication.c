/* overlap-communication, for a job. It claims the transfers, and never the waiting before them. */
#include <math.h>

#include "job_findings.h"

#define FIX "overlap-communication"

/* For less, a program's collectives are as well hidden as most can be. */
enum { LEAST_PART = 10 };

/* One member's meetings of some kind. */
struct traffic {
    int64_t count, exposed, on_host;
    const struct meeting_line *line; /* of the longest */
};

/* Where a rank is missing, a transfer may be a wait for that one. */
static struct traffic traffic_of(const struct job *job, const struct member *member,
                                 bool only_needless)
{
    struct traffic traffic = {0};
    int64_t reached = INT64_MIN, most = 0;
    CLEANUP(table_deinit)
    TABLE(struct {
        const struct meeting_line *line;
        int64_t time;
    })
    lines = {0};
    EACH_NODE (node, job, member) {
        if (!job_counts(job, node) ||
            (only_needless ? !node->is_needless : node->part == NONE || node->meets_untraced))
            continue;
        int64_t exposed = member_exposed(member, max64(reached, node->ready), node->end);
        reached = max64(reached, node->end);
        traffic.count++;
        traffic.exposed += exposed;
        traffic.on_host += node->kind != MEETING_KERNEL ? exposed : 0;
        int64_t of_line = TABLE_ROW(&lines, &node->line)->time += exposed + 1;
        traffic.line = of_line > most ? node->line : traffic.line;
        most = max64(most, of_line);
    }
    return traffic;
}

/* The member's own finding knows which framework it runs. */
static struct finding *add_finding(const struct job *job, const struct member *chief,
                                   struct traffic traffic, int64_t saving)
{
    struct finding *finding = job_new_finding(job, FIX, "Overlap the communication", chief, saving);
    ARRAY_EACH (member, &job->members)
        finding_add_rank(finding, member);
    finding->advice = "Give the exchanges a stream of their own, tied by events, and compute what "
                      "does not need them meanwhile.";
    finding->advice_source = "NCCL: CUDA Stream Semantics";
    ARRAY_EACH (gain, &chief->log->gains)
        if (strcmp(gain->finding.fix, FIX) == 0) {
            finding->advice = gain->finding.advice;
            finding->advice_source = gain->finding.advice_source;
        }
    if (traffic.line && place_compare(&traffic.line->place, &nowhere) != 0) {
        struct site_result *site = ARRAY_PUSH(&finding->sites);
        *site = (struct site_result){
            finding->device, "", traffic.line->place, traffic.count, .total_ns = traffic.exposed,
            .state = ""};
        site->place.via = traffic.line->call;
    }
    return finding;
}

static bool try_no_sync(const struct job *job, int64_t least)
{
    struct traffic needless = traffic_of(job, job->reference, true);
    int64_t saving =
        needless.count ? job_saving(job, (struct job_change){.drops_needless = true}) : 0;
    if (!job_gains_by(job, saving) || saving < least)
        return false;
    struct finding *finding = add_finding(job, job->reference, needless, saving);
    finding->title = "Reduce the gradients once a step";
    finding->evidence = names_format(
        &job->result->names,
        "Gradients are accumulated over several backward passes, and each pass reduces them. Only "
        "the last before the optimizer's step needs to; the others make %s all-reduces%s.",
        job->steps
            ? format_rate(round(10.0 * (double)needless.count / (double)job->steps) / 10).text
            : format_count(needless.count).text,
        job->steps ? " a step" : "");
    finding->advice =
        "Run all but the last pass, with their forward passes, under 'with model.no_sync():'.";
    finding->advice_source = "PyTorch: DistributedDataParallel";
    return true;
}

/*
 * Kernels can hide a transfer only while they now run alone. One on the host is the CPU's own work,
 * so its remedy is to do less of it there, and all of it is at stake.
 */
static int64_t bound_of(const struct job *job, const struct member *member, struct traffic traffic)
{
    int64_t alone = member_between(member, &member->log->compute, job->start, job->end),
            reached = job->start;
    EACH_NODE (node, job, member)
        if (node->kind == MEETING_KERNEL && job_counts(job, node)) {
            alone -= member_between(member, &member->log->compute, max64(reached, node->ready),
                                    node->end);
            reached = max64(reached, node->end);
        }
    return traffic.on_host + min64(traffic.exposed - traffic.on_host, max64(0, alone));
}

/* The job gains no more than the rank that gains least. */
void try_less_communication(const struct job *job)
{
    const struct member *chief = NULL;
    struct traffic traffic = {0};
    int64_t saving = 0;
    ARRAY_EACH (member, &job->members) {
        struct traffic own = traffic_of(job, member, false);
        int64_t bound = bound_of(job, member, own);
        if (own.count && (!chief || bound < saving)) {
            chief = member;
            traffic = own;
            saving = bound;
        }
    }
    if (try_no_sync(job, saving / 4) || !job_gains_by(job, saving) ||
        traffic.exposed < job_span(job) / LEAST_PART)
        return;
    struct finding *finding = add_finding(job, chief, traffic, saving);
    bool is_on_host = traffic.on_host * 2 > traffic.exposed;
    finding->evidence = names_format(
        &job->result->names,
        "Once all ranks have come, transfers take %s in which the GPU computes nothing.%s",
        job_time_words(job, traffic.exposed),
        is_on_host || saving == traffic.exposed
            ? ""
            : " Only kernels that now run alone can hide any of it.");
    if (!is_on_host)
        return;
    finding->title = "Exchange less";
    finding->advice = "Exchange less, or less often: sum on the GPU first, and join small "
                      "messages. Or pass GPU memory to NCCL or to a CUDA-aware MPI.";
    finding->advice_source = "Open MPI: CUDA";
}
