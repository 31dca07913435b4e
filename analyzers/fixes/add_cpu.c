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

static const char *advice(const struct brief *brief)
{
    if (strstr(holdup_reason(brief), "quota"))
        return "Raise the container's or the job's CPU limit, or run fewer busy threads and "
               "workers than it allows (OMP_NUM_THREADS, num_workers).";
    if (strstr(holdup_reason(brief), "affinity"))
        return "Give the process more cores (taskset, mpirun --bind-to, srun --cpus-per-task), or "
               "run fewer busy threads on them.";
    return "Run fewer busy threads and processes than there are cores (OMP_NUM_THREADS, "
           "num_workers), or keep a core for this thread.";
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
    .advice = advice,
};
