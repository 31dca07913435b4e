/* Times as reports tell them: less the tracer's share, and for whole steps. */
#include <math.h>

#include "result.h"
#include "src/base/units.h"

struct told_time told_time_of(const struct device_result *device, bool of_steps)
{
    const struct iteration_summary *steps = &device->iterations;
    struct told_time traced = of_steps ? (struct told_time){steps->span_ns, steps->idle_ns}
                                       : (struct told_time){device->window_ns, device->idle_ns};
    /* A report from before there was a basis has only traced savings. */
    int64_t tracing = !device->tracing_basis[0] ? 0
                      : of_steps                ? steps->tracing_ns
                                                : device->tracing_ns;
    /* Tracing also changes the GPU's own times, which only a measurement shows. */
    bool is_measured = of_steps && strcmp(device->tracing_basis, TRACING_MEASURED) == 0;
    tracing =
        is_measured ? min64(tracing, traced.length - 1) : max64(0, min64(tracing, traced.idle));
    return (struct told_time){traced.length - tracing, max64(0, traced.idle - tracing), tracing};
}

struct told_time traced_step_of(const struct device_result *device)
{
    const struct iteration_summary *steps = &device->iterations;
    return (struct told_time){(steps->span_ns + steps->outside_ns) / steps->count,
                              (steps->idle_ns + steps->outside_ns) / steps->count};
}

struct told_time told_step_of(const struct device_result *device)
{
    const struct iteration_summary *steps = &device->iterations;
    struct told_time told = told_time_of(device, true);
    /* The tracer has the same share of the idle time outside as of that within. */
    double traced = fmax(-1, share_of(min64(told.tracing, steps->idle_ns), steps->idle_ns));
    int64_t tracing = (int64_t)(traced * (double)steps->outside_ns),
            outside = steps->outside_ns - tracing;
    return (struct told_time){(told.length + outside) / steps->count,
                              (told.idle + outside) / steps->count,
                              (told.tracing + tracing) / steps->count};
}

int64_t idle_a_step(const struct iteration_summary *steps, int64_t idle)
{
    double more = steps->count > 1 ? fmin(1, share_of(steps->outside_ns, steps->idle_ns)) : 0;
    return (idle + (int64_t)(more * (double)idle)) / max64(1, steps->count);
}

struct told_time headline_time_of(const struct device_result *device)
{
    return steps_stand_for_run(device) ? told_step_of(device) : told_time_of(device, false);
}

int64_t finding_whole_saving(const struct finding *finding, int64_t saving)
{
    double more = fmax(0, fmin(1, share_of(finding->outside_ns, finding->saving_ns)));
    return saving + (int64_t)(more * (double)saving);
}
