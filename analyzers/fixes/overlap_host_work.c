/* Long stretches of the program's own code starve the GPU. */
#include "fix.h"

/* Stretches that are shorter on average are more likely an interpreter than a loader. */
#define SHORT_STRETCH (MILLISECOND / 2)

static unsigned edit(const struct sighting *sighting)
{
    return !(sighting->facts & FACT_CAPTURED) &&
                   (sighting->lead >= HOST_STRETCH || sighting->is_first)
               ? EDIT_HIDE_HOST_WORK
               : 0;
}

static bool is_promising(const struct trial *trial)
{
    return is_worthwhile(trial->cost.total, trial->scope);
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    text_add(out, "Long host code keeps the GPU waiting ");
    brief_add_how_often(out, brief);
    text_add(out, ", for ");
    brief_add_idle(out, brief, " in all");
}

static const char *advice(const struct brief *brief)
{
    if (brief->finding->waited_on[0])
        return "Make that call less often or ahead of time, or stop this thread from waiting for "
               "it.";
    if (!brief->finding->recurring)
        return "It happens once, so it matters only in short runs. Leave it out with --steady or "
               "--range.";
    if (brief->pytorch && brief->trial->cost.total < brief->count * SHORT_STRETCH)
        return "The stretches are short, so this is probably Python between operators: "
               "torch.compile or a CUDA graph shortens it.";
    if (brief->pytorch)
        return "If it loads data, give the DataLoader num_workers > 0, pin_memory=True and "
               "persistent_workers=True. Else move it to another thread, or off the step.";
    return "Prepare the next step's input on other threads while the GPU works. An NVTX range "
           "around each part shows which is slow.";
}

static const char *caveat(const struct brief *brief)
{
    const struct trace *trace = brief->trial->model->trace;
    ARRAY_EACH (note, &trace->notes)
        if (brief->finding->recurring &&
            strcmp(trace_name(trace, note->code), "omitted-calls") == 0)
            return "It may also be a call that this trace leaves out, such as "
                   "cudaGetDeviceProperties.";
    return NULL;
}

const struct fix overlap_host_work_fix = {
    .id = "overlap-host-work",
    .title = "Overlap the host work",
    .sees = ALL_CLASSES,
    .sees_captured = true,
    .edit = edit,
    .concerns = ABOUT_HOST_WORK,
    .depth = DEPTH_EXPOSED,
    .helps_once = true,
    .recurs = recurs_if_spread,
    .is_promising = is_promising,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = caveat,
};
