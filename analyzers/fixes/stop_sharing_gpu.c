/* Work waits in its queue while another program has the GPU. Ranks that share one are a job's. */
#include "fix.h"

/* Switches between idle processes and the driver's own delays stay below this. */
enum { LEAST_QUEUED_PART = 10 };

static const char *neighbours(const struct trial *trial)
{
    return trace_find_note(trial->model->trace, NOTE_NEIGHBOURS);
}

static int64_t bound(const struct trial *trial)
{
    const struct tally *tally = trial->fix_costs->tally;
    const struct iterations *steps = tally->iterations;
    if (!neighbours(trial))
        return 0;
    if (trial->scope->parts != PART_STEPS)
        return tally->causes[CAUSE_QUEUED];
    return tally->measured_causes[CAUSE_QUEUED] / (int64_t)steps->measured * (int64_t)steps->count;
}

static bool is_promising(const struct trial *trial)
{
    return bound(trial) >= trial->scope->span.length / LEAST_QUEUED_PART;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    text_add(out, "Work waits in its queue for ");
    draft_add_time(out, draft, bound(draft->trial));
    text_format(out, ". As the recording ended, this GPU was also used by %s",
                neighbours(draft->trial));
}

const struct fix stop_sharing_gpu_fix = {
    .id = "stop-sharing-gpu",
    .title = "Stop sharing the GPU",
    .recurs = recurs_in_loop,
    .is_promising = is_promising,
    .bound = bound,
    .write_evidence = write_evidence,
};
