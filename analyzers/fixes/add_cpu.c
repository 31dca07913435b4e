/* The launching thread is ready to run and has no CPU, inside calls as well as between them. */
#include "bottleneck.h"

static unsigned edit(const struct candidate *candidate)
{
    const struct call *call = candidate->visit.call;
    return samples_time(&candidate->model->timeline->host->samples, call->thread,
                        call->start - candidate->host_time, call->end, BOTTLENECK_CPU)
               ? EDIT_GET_CPU | EDIT_START_PROMPTLY
               : 0;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    text_add(out, "The GPU idles while the launching thread waits for a CPU, for ");
    bottleneck_add_cost(out, draft);
    if (bottleneck_reason(draft)[0])
        text_format(out, ". It runs under %s", bottleneck_reason(draft));
}

const struct fix add_cpu_fix = {
    .id = "add-cpu",
    .title = "Give the launcher a CPU",
    .sees = ALL_CLASSES,
    .needs = BOTTLENECK(CPU),
    .edit = edit,
    .concerns = ABOUT_ANY_PIECE,
    .bottleneck = BOTTLENECK_CPU,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_costly,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
};
