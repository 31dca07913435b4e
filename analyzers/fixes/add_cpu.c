/* The launching thread is ready to run and has no CPU, inside calls as well as between them. */
#include "holdup.h"

static unsigned edit(const struct sighting *sighting)
{
    const struct call *call = sighting->visit.call;
    return samples_time(&sighting->model->timeline->host->samples, call->thread,
                        call->start - sighting->lead, call->end, HOLDUP_CPU)
               ? EDIT_GET_CPU | EDIT_START_PROMPTLY
               : 0;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    text_add(out, "The GPU idles while the launching thread waits for a CPU, for ");
    holdup_add_time(out, brief, brief->trial->cost.total);
    if (holdup_reason(brief)[0])
        text_format(out, ". It runs under %s", holdup_reason(brief));
}

const struct fix add_cpu_fix = {
    .id = "add-cpu",
    .title = "Give the launcher a CPU",
    .sees = ALL_CLASSES,
    .needs = HOLDUP(CPU),
    .edit = edit,
    .concerns = ABOUT_ANY_PIECE,
    .holdup = HOLDUP_CPU,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_costly,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
};
