/* A sync with no CUDA call: the host blocks until a library's own thread has the GPU's result. */
#include "bottleneck.h"

static unsigned edit(const struct candidate *candidate)
{
    const struct host_index *host = candidate->model->timeline->host;
    const struct call *call = candidate->visit.call;
    return samples_time(&host->samples, host_master_of(host, call->thread),
                        call->start - candidate->host_time, call->start, BOTTLENECK_GPU)
               ? EDIT_DROP_BLOCK
               : 0;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    text_add(out, "The host waits for a value from the GPU, which then runs out of work for ");
    draft_add_time(out, draft, trial_whole_cost(draft->trial));
}

const struct fix remove_block_fix = {
    .id = "remove-sync",
    .title = "Read results back less often",
    .form = "read-backs",
    .sees = ALL_CLASSES,
    .needs = BOTTLENECK(GPU),
    .edit = edit,
    .concerns = ABOUT_BLOCKS,
    .bottleneck = BOTTLENECK_GPU,
    .depth = DEPTH_WAIT,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_charged,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
};
