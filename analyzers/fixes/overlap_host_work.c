/* Long stretches of the program's own code starve the GPU. */
#include "bottleneck.h"

/* Metrics take their time in many short stretches, which all go when they are made rarer. */
static unsigned edit(const struct candidate *candidate)
{
    unsigned edits = hide_bottleneck(candidate);
    return edits || !candidate_keeps_metrics(candidate) ? edits : EDIT_DROP_HOST_TIME;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    if (bottleneck_has_activity(draft, ACTIVITY_SLEEP)) {
        bottleneck_add_evidence(out, draft, "While the GPU waits, the host sleeps for");
    } else if (bottleneck_has_stacks(draft)) {
        bottleneck_add_evidence(out, draft, "While the GPU waits, host code takes");
    } else {
        text_add(out, "Long stretches of host code keep the GPU waiting for ");
        draft_add_time(out, draft, trial_whole_cost(draft->trial));
    }
}

static const char *caveat(const struct draft *draft)
{
    const struct trace *trace = draft->trial->model->trace;
    if (bottleneck_has_stacks(draft))
        return NULL;
    ARRAY_EACH (note, &trace->notes)
        if (draft->finding->recurring &&
            strcmp(trace_name(trace, note->code), "omitted-calls") == 0)
            return "The trace does not show which code it is, and it may be a call that is left "
                   "out, such as cudaGetDeviceProperties.";
    return "The trace does not show which code it is.";
}

const struct fix overlap_host_work_fix = {
    .id = "overlap-host-work",
    .title = "Overlap the host work",
    HIDES_BOTTLENECK(WORK),
    .edit = edit,
    .depth = DEPTH_EXPOSED,
    .yield = {60, 105},
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
    .caveat = caveat,
};
