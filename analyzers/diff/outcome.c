#include "outcome.h"

int64_t step_of(const struct result *result, bool as_traced)
{
    if (result->job.collectives)
        return result->job.steps ? result->job.step_ns : 0;
    int64_t sum = 0;
    ARRAY_EACH (device, &result->devices) {
        if (!steps_stand_for_run(device))
            return 0;
        sum += (as_traced ? traced_step_of : told_step_of)(device).length;
    }
    return sum / max64(1, (int64_t)result->devices.count);
}

static bool are_untraced(const struct runs *runs)
{
    ARRAY_EACH (run, &runs->all)
        ARRAY_EACH (device, &run->result.devices)
            if (!device->tracing_basis[0] || run->result.job.collectives)
                return false;
    return true;
}

static int64_t median_step(const struct runs *runs, bool as_traced)
{
    OWNED int64_t *steps = allocate(runs->all.count, sizeof *steps);
    for (size_t i = 0; i < runs->all.count; i++)
        steps[i] = step_of(&runs->all.items[i].result, as_traced);
    struct spread spread = spread_of(steps, runs->all.count);
    return spread.least > 0 ? spread.median : 0;
}

static bool is_of_steps(const struct result *result, const struct finding *finding)
{
    return result->job.collectives ? finding->job_saving_ns > 0
                                   : finding_is_of_iterations(result, finding);
}

static struct compared_finding compared(const struct result *result, const struct finding *finding,
                                        enum fate fate, struct names *names)
{
    int64_t steps =
        max64(1, result->job.collectives ? result->job.steps
                                         : result->devices.items[finding->device].iterations.count);
    struct source_line line =
        finding->sites.count ? place_line(&finding->sites.items[0].place) : nowhere.own;
    int64_t high = min64(finding_whole_saving(finding, finding->saving_high_ns) / steps,
                         step_of(result, false));
    TEXT(place);
    source_line_describe(
        &place, (struct source_line){line.file, line.line, line.file[0] ? "" : line.function});
    return (struct compared_finding){
        fate,
        names_keep(names, finding->fix),
        names_keep(names, finding->title),
        names_keep(names, text_string(&place)),
        min64(finding_whole_saving(finding, finding->saving_low_ns) / steps, high),
        high};
}

/* Lines move with each edit, so findings go by their fix. What has shrunk to a fraction is gone. */
static bool has_like(const struct result *result, const struct compared_finding *wanted,
                     struct names *names)
{
    enum { LEAST_PART = 4 };
    ARRAY_EACH (finding, &result->findings)
        if (is_of_steps(result, finding) && strcmp(finding->fix, wanted->fix) == 0 &&
            compared(result, finding, FATE_STAYS, names).high >= wanted->high / LEAST_PART)
            return true;
    return false;
}

static bool is_listed(const struct comparison *comparison, const struct finding *finding,
                      enum fate fate)
{
    ARRAY_EACH (listed, &comparison->findings)
        if (fate == FATE_NEW ? strcmp(listed->fix, finding->fix) == 0
                             : strcmp(listed->title, finding->title) == 0)
            return true;
    return false;
}

void compare_outcomes(const struct runs *before, const struct runs *after,
                      struct comparison *comparison)
{
    bool is_untraced = are_untraced(before) && are_untraced(after);
    struct compared_step step = {
        {median_step(before, !is_untraced), median_step(after, !is_untraced)}, is_untraced};
    if (!step.time[0] || !step.time[1])
        return;
    comparison->step = step;
    const struct result *old = &before->all.items[0].result, *now = &after->all.items[0].result;
    ARRAY_EACH (finding, &old->findings)
        if (is_of_steps(old, finding) && !finding->same_as[0] &&
            !is_listed(comparison, finding, FATE_STAYS)) {
            struct compared_finding row = compared(old, finding, FATE_STAYS, &comparison->names);
            row.fate = has_like(now, &row, &comparison->names) ? FATE_STAYS : FATE_GONE;
            *ARRAY_PUSH(&comparison->findings) = row;
        }
    ARRAY_EACH (finding, &now->findings)
        if (is_of_steps(now, finding) && !finding->same_as[0] &&
            !is_listed(comparison, finding, FATE_NEW))
            *ARRAY_PUSH(&comparison->findings) =
                compared(now, finding, FATE_NEW, &comparison->names);
}
