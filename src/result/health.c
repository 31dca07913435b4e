#include "health.h"

enum { PART = 10 };

static bool is_large(int64_t saving, const struct device_result *device, bool of_steps)
{
    return saving > 0 && saving >= told_time_of(device, of_steps).length / PART;
}

static const char *doubt_of_trace(const struct result *result)
{
    if (result_has_warning(result, "unified-memory"))
        return "The program uses managed memory. A kernel that waits for its pages counts as busy, "
               "and this trace does not show migrations; nsys records them.";
    if (result_has_warning(result, "unknown-collective"))
        return "A kernel seems to wait for other ranks, which counts as busy; see the warnings.";
    if (!result->trace.complete || result->trace.lost_records)
        return "Part of the run is missing from the trace, and nothing is known of that part.";
    return NULL;
}

static void doubt(struct device_result *device, const char *reason)
{
    if (device->healthy && reason) {
        device->healthy = false;
        device->health_doubt = reason;
    }
}

void result_judge_health(struct result *result)
{
    struct device_result *devices = result->devices.items;
    ARRAY_EACH (device, &result->devices) {
        device->health_doubt = NULL;
        device->healthy = device->operations && device->idle_ns <= device->window_ns / PART &&
                          !is_large(TOLD_SAVING(device), device, false);
    }
    ARRAY_EACH (finding, &result->findings)
        if (finding_is_of_iterations(result, finding) &&
            is_large(TOLD_SAVING(finding), &devices[finding->device], true))
            devices[finding->device].healthy = false;

    const struct job_result *job = &result->job;
    bool job_gains = false;
    ARRAY_EACH (finding, &result->findings)
        job_gains |= finding->job_saving_ns > job_length(job) / PART;
    ARRAY_EACH (device, &result->devices)
        device->healthy &= device->rank_wait_ns < 0 ||
                           (!job_gains && device->rank_wait_ns <= job_length(job) / PART);

    const char *of_trace = doubt_of_trace(result);
    bool has_failed = result_has_warning(result, "program-failed");
    ARRAY_EACH (device, &result->devices) {
        doubt(device, of_trace);
        if (has_failed && result->trace.process.after_window_ns > device->window_ns / PART)
            doubt(device, "The program then went on until it failed or was ended. If it hung, "
                          "record it with --duration to see where.");
    }
    ARRAY_EACH (device, &result->devices)
        if (device->fill >= 0 && device->fill < MOSTLY_EMPTY)
            doubt(device,
                  "Its kernels have too few blocks to use most of the GPU. Give each more to do.");
    ARRAY_EACH (work, &result->work)
        if (strcmp(work->kind, "graph") == 0 && work->total_ns > devices[work->device].busy_ns / 2)
            doubt(&devices[work->device],
                  "Most of that time is graphs, and gaps inside a graph count as busy; record with "
                  "--graph-nodes to see them.");
}
