#include "analyze.h"

#include <inttypes.h>

#include "analyzers/advice/findings.h"
#include "analyzers/attribution/gap_list.h"
#include "analyzers/attribution/host_report.h"
#include "analyzers/attribution/transfers.h"
#include "analyzers/fixes/fix.h"
#include "analyzers/job/job.h"
#include "analyzers/rank/reduction.h"
#include "analyzers/slow/slow_steps.h"
#include "analyzers/steps/stall.h"
#include "analyzers/timeline/fill.h"
#include "analyzers/workers/pools.h"
#include "analyzers/workers/requests.h"
#include "doubt_warnings.h"
#include "page_marks.h"
#include "src/base/progress.h"
#include "summary.h"
#include "warnings.h"

/* A device that several ranks share is named after the first. */
static const struct process *owner_of(const struct timeline *timeline)
{
    const struct process *owner = NULL;
    ARRAY_EACH (row, &timeline->processes->rows) {
        const struct process *process = &timeline->trace->processes.items[*row];
        if (!owner || (uint32_t)process->rank < (uint32_t)owner->rank ||
            (process->rank == owner->rank && process->pid < owner->pid))
            owner = process;
    }
    return owner;
}

static struct device_result describe_device(const struct timeline *timeline, struct names *names)
{
    const struct trace *trace = timeline->trace;
    const struct device *device = &trace->devices.items[timeline->device];
    const struct process *owner = owner_of(timeline);
    return (struct device_result){.id = device->id,
                                  .rank = owner->rank,
                                  .in_trace = timeline->device,
                                  .name = names_keep(names, trace_name(trace, device->name)),
                                  .host = names_keep(names, trace_name(trace, device->host)),
                                  .program = names_keep(names, trace_name(trace, owner->program)),
                                  .multiprocessors = device->multiprocessors,
                                  .stall_ns = -1,
                                  .rank_wait_ns = -1,
                                  .like = -1,
                                  .slow_steps.period = {-1, -1},
                                  .tracing_ns = -1,
                                  .tracing_uncertainty_ns = -1,
                                  .tracing_basis = "",
                                  .untraced_saving_ns = -1,
                                  .iterations = {.range = "",
                                                 .loop = nowhere,
                                                 .found_by = "",
                                                 .tracing_ns = -1,
                                                 .tracing_uncertainty_ns = -1,
                                                 .untraced_saving_ns = -1},
                                  .main_phase = -1};
}

static void describe_window(const struct timeline *timeline, struct busy_totals totals,
                            struct device_result *device)
{
    device->operations = totals.operations;
    device->start_ns = timeline->window.list.items[0].start - timeline->trace->facts.origin;
    device->window_ns = intervals_length(&timeline->window);
    device->busy_ns = totals.busy;
    device->idle_ns = device->window_ns - totals.busy;
    device->doubtful_ns = doubtful_time(timeline, &timeline->doubts.all);
    device->copy_only_ns = totals.copy_only;
    device->comm_only_ns = totals.communication_only;
    device->fill = fill_of_window(timeline);
}

static void describe_iterations(const struct tally *tally, struct iteration_summary *summary,
                                struct names *names)
{
    const struct iterations *iterations = tally->iterations;
    const struct timeline *timeline = tally->timeline;
    if (iterations->count == 0)
        return;
    summary->count = (int64_t)iterations->count;
    struct loop_label label = iterations->phases.items[iterations->main_phase].label;
    summary->range = names_keep(names, range_label(&timeline->host->ranges, label.range));
    summary->loop = place_in_frame(timeline->trace, label.frame, label.line, names);
    summary->found_by = step_basis_names[label.basis];
    summary->operations = iterations->operations;
    summary->span_ns = intervals_length(&iterations->steady);
    summary->idle_ns = summary->span_ns - timeline_totals(timeline, &iterations->steady).busy;
    summary->outside_ns = iterations->widening.outside;
    summary->startup_ns =
        intervals_overlap(&timeline->window, INT64_MIN, iterations->steady.list.items[0].start);
    summary->median_ns = iterations->median;
    summary->p99_ns = iterations->p99;
    summary->worst_ns = iterations->worst;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        summary->causes[cause] = tally->measured_causes[cause] / (int64_t)iterations->measured;
}

static void describe_phases(const struct timeline *timeline, const struct iterations *iterations,
                            struct device_result *device, struct names *names)
{
    int64_t origin = timeline->trace->facts.origin;
    struct busy_cursor cursor = {0};
    ARRAY_EACH (phase, &iterations->phases) {
        struct interval span = phase->span;
        bool is_start = phase == iterations->phases.items && iterations->count;
        struct loop_label label = phase->label;
        struct place loop = place_in_frame(timeline->trace, label.frame, label.line, names);
        *ARRAY_PUSH(&device->phases) = (struct phase_result){
            phase->steps ? PHASE_LOOP
            : is_start   ? PHASE_STARTUP
                         : PHASE_OTHER,
            label.range ? names_keep(names, range_label(&timeline->host->ranges, label.range))
                        : loop.function,
            loop,
            span.start - origin,
            span.end - origin,
            intervals_overlap(&timeline->window, span.start, span.end) -
                timeline_busy_in(timeline, &cursor, span.start, span.end),
            (int64_t)phase->steps,
            phase->median,
            .slow_steps = phase->slow_time ? (int64_t)phase->slow_steps : 0,
            .slow_ns = phase->slow_time};
    }
    if (iterations->count)
        device->main_phase = (int64_t)iterations->main_phase;
}

static void explain_gaps(struct attribution *attribution, struct fix_costs *fix_costs,
                         struct reduction *reduction, struct gap_list *longest,
                         const struct analysis_options *options, struct result *result)
{
    const struct timeline *timeline = attribution->timeline;
    struct cause_slice *slices =
        options->slice_count ? page_add_slices(timeline, options->slice_count, result) : NULL;
    struct idle_stretch stretch;
    for (struct idle_cursor cursor = {0}; timeline_next_idle(timeline, &cursor, &stretch);) {
        const struct gap *gap = attribution_explain(attribution, &stretch);
        tally_add_gap(fix_costs->tally, gap);
        fix_costs_add_gap(fix_costs, gap);
        reduction_add_gap(reduction, gap, fix_costs);
        gap_list_offer(longest, &stretch);
        if (slices)
            page_add_gap(slices, options->slice_count, timeline->trace->facts.origin, gap);
        if (cursor.next % 65536 == 0)
            progress_update((int64_t)cursor.next, (int64_t)timeline->count);
    }
    fix_costs_close(fix_costs);
    tally_close(fix_costs->tally);
}

static void keep_worst_gaps(const struct fix_costs *fix_costs, const struct finding *finding,
                            struct gap_list *list)
{
    int64_t origin = fix_costs->tally->timeline->trace->facts.origin;
    for (size_t fix = 0; fix < fix_count; fix++)
        for (size_t steady = 0; steady < 2; steady++) {
            const struct fix_cost *cost = &fix_costs->costs[fix][steady];
            if (cost->worst && cost->worst_gap.start - origin == finding->worst_gap_ns)
                gap_list_keep(list, &cost->worst_gap);
        }
}

static void tally_calls(struct tally *tally, const struct model *model)
{
    EACH_THREAD (thread, model->trace, &model->timeline->threads)
        for (uint32_t call = thread->first_call; call < thread->end_call; call++)
            tally_add_call(tally, call, model->facts[call] & FACT_IN_WINDOW);
    ARRAY_EACH (call, &model->schedule.borrowed.rows)
        if (model->facts[*call] & FACT_IN_WINDOW)
            tally_add_borrowed(tally, *call);
}

static void analyze_window(const struct timeline *timeline, const struct iterations *iterations,
                           const struct analysis_options *options, struct result *result)
{
    int64_t index = (int64_t)result->devices.count - 1;
    struct device_result *device = ARRAY_LAST(&result->devices);
    struct busy_totals totals = timeline_totals(timeline, &timeline->window);
    describe_window(timeline, totals, device);
    work_report(timeline, options->kernel_names, index, result);
    transfers_report(timeline, index, result);

    CLEANUP(attribution_deinit) struct attribution attribution;
    CLEANUP(model_deinit) struct model model;
    CLEANUP(proposals_deinit) struct proposals proposals;
    CLEANUP(tally_deinit) struct tally tally;
    CLEANUP(fix_costs_deinit) struct fix_costs fix_costs;
    attribution_init(&attribution, timeline);
    model_init(&model, timeline, iterations, &attribution.dispatch, totals);
    proposals_init(&proposals, &model);
    tally_init(&tally, timeline, iterations, proposals.plan.row_of, options->for_comparing);
    tally_calls(&tally, &model);
    fix_costs_init(&fix_costs, &tally, &proposals.plan);
    CLEANUP(gap_list_deinit)
    struct gap_list longest = {.most = options->gap_count, .shortest = options->shortest_gap};
    CLEANUP(reduction_deinit) struct reduction reduction;
    reduction_init(&reduction, &model, &attribution, owner_of(timeline), &result->names);
    explain_gaps(&attribution, &fix_costs, &reduction, &longest, options, result);

    struct idle_stretch stall;
    if (stall_find(timeline, iterations, &stall)) {
        device->stall_ns = stall.start - timeline->trace->facts.origin;
        if (!options->without_findings)
            gap_list_keep(&longest, &stall);
    }

    memcpy(device->causes, tally.causes, sizeof device->causes);
    describe_iterations(&tally, &device->iterations, &result->names);
    describe_phases(timeline, iterations, device, &result->names);
    if (options->slice_count)
        page_mark_steps(timeline, iterations, result);
    slow_steps_report(&attribution, iterations, device, &result->names);
    tally_report(&tally, index, result);
    host_report(&fix_costs.profile, options->with_all_stacks, index, result);
    size_t first_finding = result->findings.count;
    struct finding_list minor = {0};
    if (!options->without_findings)
        choose_fixes(&model, &proposals, &fix_costs, index, result,
                     reduction.is_wanted ? &minor : NULL);
    reduction_finish(&reduction, first_finding, &minor, result);
    for (size_t i = first_finding; i < result->findings.count; i++)
        keep_worst_gaps(&fix_costs, &result->findings.items[i], &longest);
    gap_list_report(&longest, &attribution, index, result);
    warn_about_device(&attribution, &fix_costs.profile, device, result);
}

static void analyze_device(struct timeline *timeline, const struct analysis_options *options,
                           const struct step_option *step, struct result *result)
{
    const struct window_options *window = &options->window;
    *ARRAY_PUSH(&result->devices) = describe_device(timeline, &result->names);
    struct requests requests = {0};
    if (window->ignore_gaps_over < 0)
        requests = requests_take_out(timeline);
    CLEANUP(iterations_deinit) struct iterations iterations;
    iterations_find(&iterations, timeline,
                    (struct step_request){window, step, options->step_finder, &requests.awaited},
                    result);
    ARRAY_LAST(&result->devices)->widened_ns = iterations.widening.added;
    if (window->step && !iterations.count)
        result_warn(result, "no-iterations",
                    "what --step names does not come twice in the window, so no steps are given");
    else if (window->steady && !iterations.count)
        result_warn(result, "no-iterations",
                    "--steady found no repeating range or GPU work, so the whole window is "
                    "reported; name what marks a step with --step, or use --from and --to");
    if (options->gap_sink.take)
        gaps_stream(timeline, options->gap_sink);
    else
        analyze_window(timeline, &iterations, options, result);
    if (window->steady && iterations.count)
        intervals_clip(&requests.awaited, timeline->window.list.items[0].start,
                       ARRAY_LAST(&timeline->window.list)->end);
    summarise_requests(timeline->host, &requests, ARRAY_LAST(&result->devices), &result->names);
    intervals_deinit(&requests.awaited);
}

/* A process that was recorded for a set time is judged even if it gave its GPU nothing. */
static bool is_judged(const struct host_index *host, uint32_t device, bool is_timed)
{
    const struct device_users *users = &host->users.devices[device];
    return users->operation_count || (is_timed && users->streams.rows.count);
}

static struct error *check_device(const struct host_index *host, int64_t wanted, bool is_timed)
{
    TEXT(known);
    for (uint32_t device = 0; device < host->trace->devices.count; device++) {
        int32_t id = host->trace->devices.items[device].id;
        if (!is_judged(host, device, is_timed))
            continue;
        if (id == wanted)
            return NULL;
        text_format(&known, "%s%" PRId32, known.length ? ", " : "", id);
    }
    return error_create("no work on device %" PRId64 "; the trace has work on %s", wanted,
                        known.data);
}

struct error *analyze(const struct trace *trace, const struct analysis_options *options,
                      struct result *result)
{
    const struct window_options *window = &options->window;
    bool is_timed = trace_is_timed(trace);
    result->explains = options->explains;
    CLEANUP(host_index_deinit) struct host_index host;
    host_index_init(&host, trace, options->communication);
    CLEANUP(crews_deinit) struct crews crews;
    crews_init(&crews, &host);
    pools_mark(&crews);
    warn_about_globs(trace, options->communication, result);
    if (window->range && trace->operations.count)
        TRY(window_check_range(&host.ranges, window->range));
    CLEANUP(step_option_deinit) struct step_option step = {0};
    if (window->step && trace->operations.count)
        TRY(step_option_init(&step, &host, window->step));
    if (window->device >= 0 && trace->operations.count)
        TRY(check_device(&host, window->device, is_timed));

    bool has_steps = false;
    struct interval judged = {INT64_MAX, INT64_MIN};
    OWNED int64_t *device_of = allocate(trace->processes.count, sizeof *device_of);
    for (size_t process = 0; process < trace->processes.count; process++)
        device_of[process] = -1;
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        if (!is_judged(&host, device, is_timed) ||
            (window->device >= 0 && trace->devices.items[device].id != window->device))
            continue;
        CLEANUP(timeline_deinit) struct timeline timeline;
        timeline_init(&timeline, &host, device);
        window_choose(&timeline, window);
        if (timeline.window.list.count == 0)
            continue;
        analyze_device(&timeline, options, &step, result);
        has_steps |= ARRAY_LAST(&result->devices)->iterations.count > 0;
        judged = (struct interval){min64(judged.start, timeline.window.list.items[0].start),
                                   max64(judged.end, ARRAY_LAST(&timeline.window.list)->end)};
        ARRAY_EACH (process, &timeline.processes->rows)
            if (device_of[*process] < 0)
                device_of[*process] = (int64_t)result->devices.count - 1;
    }
    summarise_trace(trace, window, judged, result);
    if (result->devices.count == 0 && trace->operations.count)
        return error_create(
            "the window (%s) holds none of the GPU's time; the first operation starts at %s",
            result->trace.window,
            format_time(trace->operations.items[0].start - trace->facts.origin).text);
    if (step.name && !has_steps)
        TRY(step_option_refuse_line(&step));
    warn_about_trace(&host, device_of, result);
    summarise_sources(trace, result);
    job_analyze(result);
    return NULL;
}
