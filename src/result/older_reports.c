#include "older_reports.h"

#include <math.h>

#include "src/base/units.h"

/* A seam's `drift` is a swing over the passes through it. `first` holds its `passes` meanwhile. */
static const struct field seam_fields[] = {
    {"phase", FIELD_OPTIONAL_INTEGER, .offset = offsetof(struct loop_calls, phase)},
    {"stack", FIELD_OPTIONAL_INTEGER, .offset = offsetof(struct loop_calls, stack)},
    {"count", FIELD_INTEGER, .offset = offsetof(struct loop_calls, count)},
    {"passes", FIELD_INTEGER, .offset = offsetof(struct loop_calls, first)},
    {"drift", FIELD_REAL, .offset = offsetof(struct loop_calls, swing)},
    {"after", FIELD_STRING, .offset = offsetof(struct loop_calls, after)},
    {0}};

const struct field *older_field(const struct field *fields, const char *name, size_t length)
{
    static const struct field seams = {"seams", FIELD_ARRAY,
                                       .offset = offsetof(struct site_result, loops),
                                       .members = seam_fields, .size = sizeof(struct loop_calls)};
    return fields == site_fields && length == strlen(seams.name) &&
                   !memcmp(name, seams.name, length)
               ? &seams
               : NULL;
}

static void fill_unseen(int64_t states[STATE_COUNT], const int64_t causes[CAUSE_COUNT])
{
    if (memcmp(states, (int64_t[STATE_COUNT]){0}, STATE_COUNT * sizeof *states) == 0)
        states[STATE_UNSEEN] = causes[CAUSE_HOST];
}

/*
 * The first release had one loop, and its table of work stands in for that loop's kernels. The idle
 * time around the loop is shared by length.
 */
static void add_phases(struct result *result, struct device_result *device)
{
    const struct iteration_summary *steps = &device->iterations;
    int64_t index = device - result->devices.items, start = device->start_ns + steps->startup_ns;
    int64_t rest = device->window_ns - steps->span_ns, idle = device->idle_ns - steps->idle_ns,
            early = llround((double)idle * share_of(steps->startup_ns, rest)),
            end = start + steps->span_ns;
    if (steps->startup_ns)
        *ARRAY_PUSH(&device->phases) =
            (struct phase_result){PHASE_STARTUP, "", nowhere, device->start_ns, start, early};
    int64_t busiest = (int64_t)device->phases.count;
    if (steps->count)
        *ARRAY_PUSH(&device->phases) = (struct phase_result){
            PHASE_LOOP, steps->range, nowhere, start, end, steps->idle_ns, steps->count};
    if (!steps->count || rest > steps->startup_ns)
        *ARRAY_PUSH(&device->phases) = (struct phase_result){
            PHASE_OTHER, "", nowhere, end, device->start_ns + device->window_ns, idle - early};
    device->main_phase = steps->count ? busiest : -1;
    struct phase_result *phase = &device->phases.items[busiest];
    ARRAY_EACH (call, &result->calls) {
        int64_t count =
            steps->count ? llround(call->per_iteration * (double)steps->count) : call->count;
        if (call->device != index || !strstr(call->api, "Launch") || strstr(call->api, "Host"))
            continue;
        phase->launches += count;
        phase->graph_launches += strstr(call->api, "GraphLaunch") ? count : 0;
    }
    if (phase->graph_launches)
        *ARRAY_PUSH(&device->kernels) =
            (struct kernel_count){GRAPH_KERNEL, phase->graph_launches, busiest, nowhere.own};
    ARRAY_EACH (work, &result->work)
        if (work->device == index && strcmp(work->kind, "kernel") == 0 && work->count > 0)
            *ARRAY_PUSH(&device->kernels) =
                (struct kernel_count){work->name,
                                      steps->count && work->count > steps->count
                                          ? work->count / steps->count * steps->count
                                          : work->count,
                                      busiest, nowhere.own};
    ARRAY_EACH (finding, &result->findings)
        if (finding->device == index && finding->recurring && steps->count &&
            start_up_is_long(steps->span_ns, device->window_ns))
            finding->phase = busiest;
}

/* Only the median step shows the gap that the span lacks, which is no longer than the others. */
static int64_t idle_outside(const struct iteration_summary *steps)
{
    enum { FEWEST_STEPS = 3, LEAST_PART = 33 };
    if (steps->count < FEWEST_STEPS)
        return 0;
    double outside = fmin((double)steps->median_ns * (double)steps->count - (double)steps->span_ns,
                          (double)steps->idle_ns / (double)(steps->count - 1));
    return outside > fmax(0, (double)steps->span_ns / LEAST_PART) ? (int64_t)outside : 0;
}

static void upgrade_device(struct result *result, struct device_result *device)
{
    struct iteration_summary *steps = &device->iterations;
    steps->range = range_name_keep(&result->names, steps->range);
    steps->basis =
        strcmp(steps->found_by, basis_names[BASIS_BOUND]) == 0 ? BASIS_BOUND : BASIS_REPLAY;
    steps->found_by = !steps->count ? ""
                      : result->trace.window_choice.step[0]
                          ? step_basis_names[STEPS_BY_OPTION]
                          : step_basis_names[steps->range[0] ? STEPS_BY_RANGE : STEPS_BY_PATTERN];
    steps->outside_ns = idle_outside(steps);
    fill_unseen(device->host_states, device->causes);
    fill_unseen(steps->host_states, steps->causes);
    if (!device->phases.count)
        add_phases(result, device);
    ARRAY_EACH (phase, &device->phases)
        phase->slow_steps = -1;
    if (device->main_phase >= 0)
        device->phases.items[device->main_phase].median_ns = steps->median_ns;
}

/*
 * The longest loop's calls come from their average, which leaves out start-up. Those of the other
 * loops come from the seams that each passed more than once. All others lie outside the loops.
 */
static void count_by_loop(struct site_result *site, const struct device_result *device,
                          int64_t stack, int64_t count, double rate, const struct array *seams)
{
    const struct loop_calls *rows = seams->items;
    for (int64_t phase = 0; phase < (int64_t)device->phases.count; phase++) {
        int64_t steps = device->phases.items[phase].steps;
        struct loop_calls sum = {phase, stack, .after = ""};
        for (size_t i = 0; i < seams->count; i++)
            if (rows[i].phase == phase && (stack < 0 || rows[i].stack == stack) &&
                rows[i].first > 1) {
                sum.count += rows[i].count;
                sum.swing += rows[i].swing;
            }
        double pace = phase == device->main_phase ? rate : share_of(sum.count, steps);
        sum.count = steps ? llround(pace * (double)counted_steps(steps)) : 0;
        sum.swing = pace == floor(pace) ? 0 : fmax(sum.swing, sqrt((double)sum.count));
        sum.usual = pace == floor(pace) ? (int64_t)pace : -1;
        count -= sum.count;
        if (sum.count > 0)
            *ARRAY_PUSH(&site->loops) = sum;
    }
    if (count > 0)
        *ARRAY_PUSH(&site->loops) = (struct loop_calls){-1, stack, count, .after = ""};
}

void site_count_from_sums(struct site_result *site, const struct device_result *device)
{
    CLEANUP(array_deinit) struct array seams = site->loops.raw;
    site->loops.raw = (struct array){0};
    ARRAY_EACH (stack, &site->stacks)
        count_by_loop(site, device, stack - site->stacks.items, stack->count, stack->per_iteration,
                      &seams);
    if (!site->stacks.count)
        count_by_loop(site, device, -1, site->count, site->per_iteration, &seams);
}

static void upgrade_site(struct result *result, struct site_result *site)
{
    site->place.range = range_name_keep(&result->names, site->place.range);
    site_count_from_sums(site, &result->devices.items[site->device]);
}

void older_report_upgrade(struct result *result)
{
    ARRAY_EACH (finding, &result->findings)
        if (!finding->saving_high_ns) {
            finding->saving_high_ns = TOLD_SAVING(finding);
            finding->saving_low_ns = finding->basis == BASIS_BOUND ? 0 : TOLD_SAVING(finding);
        }
    if (result->schema == RESULT_SCHEMA)
        return;
    result->schema = RESULT_SCHEMA;
    result->remark =
        "was saved by an earlier gpugap, so it is compared more coarsely; renew it with "
        "'gpugap report TRACE -o FILE.json'";
    if (!result->trace.window_choice.kind[0])
        result->trace.window_choice.kind = "unknown";
    ARRAY_EACH (device, &result->devices)
        upgrade_device(result, device);
    ARRAY_EACH (site, &result->sites)
        upgrade_site(result, site);
    ARRAY_EACH (site, &result->more_sites)
        upgrade_site(result, site);
}
