#include "job.h"

#include "job_findings.h"
#include "line_ups.h"
#include "src/result/fields.h"
#include "src/result/health.h"

static void connect_ranks(struct job *job)
{
    CLEANUP(line_ups_deinit) struct line_ups line_ups;
    line_ups_init(&line_ups, job);
    fit_clocks(job, &line_ups);
    job_choose_span(job);
    match_line_ups(job, &line_ups);
    barriers_replace_matches(job);
    job_close(job);
}

static bool is_one_process(const struct job *job)
{
    ARRAY_EACH (member, &job->members)
        if (strcmp(member->log->process, job->members.items[0].log->process) != 0)
            return false;
    return true;
}

static void name_straggler(const struct job *job, const struct member *straggler)
{
    int64_t all = 0;
    ARRAY_EACH (member, &job->members)
        all += member->caused_wait;
    const char *doing = straggler->doing ? straggler->doing : "";
    job->result->straggler = (struct straggler){
        straggler->log->device,
        names_format(&job->result->names,
                     "it causes %s of the waiting, and comes last %s time%s%s%s",
                     format_share(straggler->caused_wait, all).text,
                     format_count(straggler->times_last).text, plural(straggler->times_last),
                     doing[0] ? "; its time goes to " : "", doing)};
}

static void explain_lateness(const struct job *job)
{
    OWNED const struct member **members = allocate(job->result->devices.count, sizeof(void *));
    ARRAY_EACH (member, &job->members)
        members[member->log->device] = member;
    ARRAY_EACH (late, &job->result->job.late)
        late->doing = members[late->device]->doing ? members[late->device]->doing : "";
}

/* Ranks that never meet hold each other up in no way that the traces show. */
static void keep_own_findings(const struct job *job)
{
    ARRAY_EACH (finding, &job->result->findings) {
        int64_t rank = job->result->devices.items[finding->device].rank;
        if (rank >= 0 && !finding->ranks.count)
            *ARRAY_PUSH(&finding->ranks) = rank;
    }
    warn_of_unknown_collectives(job);
}

static void analyze_logs(struct result *result)
{
    fields_deinit(job_fields, &result->job);
    result->job = (struct job_result){0};
    result->straggler = (struct straggler){-1, ""};
    result->collectives.count = 0;
    CLEANUP(job_deinit) struct job job;
    job_init(&job, result);
    connect_ranks(&job);
    OWNED uint32_t *culprits = allocate(job.nodes.count, sizeof *culprits);
    blame_waits(&job, culprits);
    /* One thread may feed several GPUs, and a replay of ranks knows nothing of that. */
    if (!is_one_process(&job)) {
        summarise_job(&job, culprits);
        (result->job.collectives ? find_job_fixes : keep_own_findings)(&job);
        explain_lateness(&job);
    }
    const struct member *straggler = find_straggler(&job);
    if (straggler)
        name_straggler(&job, straggler);
}

void job_analyze(struct result *result)
{
    result_order(result);
    if (result->rank_logs.count > 1) {
        analyze_logs(result);
        result_order(result);
    }
    result_judge_health(result);
}
