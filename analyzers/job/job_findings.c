#include "job_findings.h"

#include "src/result/fields.h"

const char *job_time_words(const struct job *job, int64_t time)
{
    return names_format(&job->result->names, "%s %s", format_time(time / max64(1, job->steps)).text,
                        job->steps ? "a step" : "in all");
}

struct finding *job_add_finding(const struct job *job, const struct finding *like, int64_t saving)
{
    struct finding *finding = ARRAY_PUSH(&job->result->findings);
    *finding = *like;
    fields_detach(finding_fields, finding, &job->result->names);
    finding->ranks.count = 0;
    finding->job_saving_ns = saving;
    if (!saving)
        return finding;
    /* A rank's own range keeps its proportions. The job's fixes have only the job's replay. */
    double scale = share_of(saving, TOLD_SAVING(like));
    bool is_unsure = job->lacks_ranks || !like->saving_high_ns;
    finding->saving_low_ns =
        is_unsure ? saving / 2 : min64(saving, (int64_t)(scale * (double)like->saving_low_ns));
    finding->saving_high_ns = max64(saving, min64(job_length(&job->result->job),
                                                  (int64_t)(scale * (double)like->saving_high_ns)));
    ARRAY_EACH (site, &finding->sites)
        site->saving_ns = (int64_t)(scale * (double)site->saving_ns);
    finding->saving_ns = saving;
    finding->outside_ns = 0;
    finding->untraced_saving_ns = like->untraced_saving_ns < 0 ? -1 : saving;
    finding->basis = job->lacks_ranks || job->is_sampled ? BASIS_BOUND : finding->basis;
    return finding;
}

struct finding *job_new_finding(const struct job *job, const char *fix, const char *title,
                                const struct member *chief, int64_t saving)
{
    struct finding blank = {0};
    fields_init(finding_fields, &blank);
    blank.device = chief->log->device;
    blank.fix = fix;
    blank.title = title;
    blank.basis = BASIS_BOUND;
    blank.recurring = true;
    blank.phase = chief->device->main_phase;
    return job_add_finding(job, &blank, saving);
}

void finding_add_rank(struct finding *finding, const struct member *member)
{
    if (!finding->ranks.count || *ARRAY_LAST(&finding->ranks) != member->rank)
        *ARRAY_PUSH(&finding->ranks) = member->rank;
}

void blame_finding(const struct job *job, const struct finding *finding, struct member *member,
                   const char *doing)
{
    int64_t of_member = finding->job_saving_ns / max64(1, (int64_t)finding->ranks.count);
    if (finding->job_saving_ns > member->doing_saving && job_gains_by(job, member->caused_wait) &&
        of_member > member->caused_wait / 2 / (int64_t)job->members.count) {
        member->doing = doing;
        member->doing_saving = finding->job_saving_ns;
    }
}

bool job_can_blame(const struct job *job, int64_t saving)
{
    int64_t least = INT64_MAX;
    ARRAY_EACH (member, &job->members)
        least = min64(least, member->with_untraced);
    return job_gains_by(job, saving) && saving > least;
}

/* A device with no log, as in a report from an earlier release, keeps its findings. */
static void drop_own_findings(const struct job *job)
{
    struct result *result = job->result;
    OWNED bool *is_member = allocate(result->devices.count, sizeof *is_member);
    ARRAY_EACH (member, &job->members)
        is_member[member->log->device] = true;
    size_t kept = 0;
    ARRAY_EACH (finding, &result->findings)
        if (is_member[finding->device])
            fields_deinit(finding_fields, finding);
        else
            result->findings.items[kept++] = *finding;
    result->findings.count = kept;
}

/* In the steps, a rank can count on no more than the job gains, and savings do not add. */
static void set_totals(const struct job *job)
{
    struct finding largest = {.untraced_saving_ns = -1};
    ARRAY_EACH (finding, &job->result->findings)
        largest = finding->job_saving_ns > largest.saving_ns ? *finding : largest;
    ARRAY_EACH (member, &job->members) {
        struct device_result *device = member->device;
        struct iteration_summary *steps = &device->iterations;
        device->saving_ns = largest.saving_ns;
        device->untraced_saving_ns = device->untraced_saving_ns < 0 ? -1 : largest.saving_ns;
        device->basis = steps->basis = largest.basis;
        steps->saving_ns = steps->count ? device->saving_ns : 0;
        steps->untraced_saving_ns = steps->untraced_saving_ns < 0 ? -1 : steps->saving_ns;
    }
    ARRAY_EACH (finding, &job->result->findings) {
        struct device_result *device = &job->result->devices.items[finding->device];
        if (finding->saving_ns > device->saving_ns) {
            device->saving_ns = finding->saving_ns;
            device->untraced_saving_ns = finding->untraced_saving_ns;
            device->basis = finding->basis;
        }
    }
}

void find_job_fixes(const struct job *job)
{
    drop_own_findings(job);
    try_own_fixes(job, try_own_gpus(job));
    try_balance(job);
    try_filling_pipeline(job);
    try_less_communication(job);
    set_totals(job);
}
