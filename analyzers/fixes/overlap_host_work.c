/* Long stretches of the program's own code starve the GPU. */
#include "holdup.h"

/* Stretches that are shorter on average are more likely an interpreter than a loader. */
#define SHORT_STRETCH (MILLISECOND / 2)

static void write_evidence(struct text *out, const struct brief *brief)
{
    if (holdup_has_activity(brief, ACTIVITY_SLEEP)) {
        holdup_add_evidence(out, brief, "While the GPU waits, the host sleeps for");
    } else if (holdup_has_stacks(brief)) {
        holdup_add_evidence(out, brief, "While the GPU waits, host code takes");
    } else {
        text_add(out, "Long stretches of host code keep the GPU waiting for ");
        brief_add_idle(out, brief, "");
    }
}

static const char *advice(const struct brief *brief)
{
    if (brief->finding->waited_on[0])
        return "Make that call less often or ahead of time, or stop this thread from waiting for "
               "it.";
    if (!brief->finding->recurring)
        return "It happens once, so it matters only in short runs. Leave it out with --steady or "
               "--range.";
    if (holdup_loader_advice(brief))
        return holdup_loader_advice(brief);
    if (holdup_has_activity(brief, ACTIVITY_SLEEP))
        return "Drop the sleep, or queue GPU work before it. If it stands for a wait, do that on "
               "other threads, ahead of time.";
    if (holdup_is_under(brief, "torchmetrics", ""))
        return "Call the metric's update() in the step and compute() once an epoch, and pass "
               "validate_args=False.";
    if (holdup_touches(brief, "jax_plugins"))
        return "Some of that is JAX dispatching. Put inputs on the device ahead of time "
               "(jax.device_put), pass fewer arrays, or run several steps in one jax.lax.scan.";
    if (brief->pytorch && brief->trial->cost.total < brief->count * SHORT_STRETCH)
        return "The stretches are short, as with Python between operators: torch.compile or a "
               "CUDA graph shortens them.";
    if (holdup_has_stacks(brief))
        return "Make that code cheaper or rarer, or run it while the GPU works: after the step's "
               "launches, or ahead of time on other threads or processes.";
    if (brief->pytorch)
        return "If it loads data, give the DataLoader num_workers > 0, pin_memory=True and "
               "persistent_workers=True. Else move it to another thread, or off the step.";
    return "Prepare the next step's input on other threads while the GPU works.";
}

static const char *caveat(const struct brief *brief)
{
    const struct trace *trace = brief->trial->model->trace;
    if (holdup_has_stacks(brief))
        return holdup_line_caveat(brief);
    ARRAY_EACH (note, &trace->notes)
        if (brief->finding->recurring &&
            strcmp(trace_name(trace, note->code), "omitted-calls") == 0)
            return "The trace does not show which code it is, and it may be a call that is left "
                   "out, such as cudaGetDeviceProperties.";
    return "The trace does not show which code it is.";
}

const struct fix overlap_host_work_fix = {
    .id = "overlap-host-work",
    .title = "Overlap the host work",
    HIDES_HOLDUP(WORK),
    .edit = hide_holdup,
    .depth = DEPTH_EXPOSED,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = caveat,
};
