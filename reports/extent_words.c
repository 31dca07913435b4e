/* What the headline leaves out: a stall, waits for requests, other time and the tracer's share. */
#include "slow_words.h"
#include "src/base/units.h"

const struct gap_result *stall_of(const struct result *result, const struct device_result *device)
{
    for (size_t i = 0; device->stall_ns >= 0 && i < result->gaps.count; i++) {
        const struct gap_result *gap = &result->gaps.items[i];
        if (gap->device == device - result->devices.items && gap->start_ns == device->stall_ns)
            return gap;
    }
    return NULL;
}

void describe_stall(const struct subject *subject)
{
    const struct gap_result *stall = stall_of(subject->result, subject->device);
    if (!stall)
        return;
    TEXT(text);
    text_add(&text,
             stall->cause == CAUSE_UNKNOWN ? "No GPU work was recorded " : "The GPU got no work ");
    if (!stall->after[0] && !stall->before[0])
        text_add(&text, "in all that time");
    else
        text_format(&text, "from %s to %s",
                    stall->after[0] ? format_time(stall->start_ns).text : "the start",
                    stall->before[0] ? format_time(stall->start_ns + stall->duration_ns).text
                                     : "the end");
    TEXT(place);
    if (gap_is_placed_by_samples(stall))
        place_describe_code(&place, &stall->place);
    else if (stall->cause != CAUSE_HOST)
        place_describe(&place, &stall->place);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s%s%s.", text.data,
                 place.length ? ". The host was at " : "", text_string(&place));
}

void describe_requests(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    const struct request_summary *requests = &device->requests;
    if (!requests->idle_ns)
        return;
    TEXT(text);
    text_format(&text,
                "This %s a server, and it awaits requests for %s of the time, which all else here "
                "leaves out.",
                requests->is_guess ? "seems to be" : "is",
                format_share(requests->idle_ns, requests->idle_ns + device->window_ns).text);
    if (device->iterations.count)
        text_format(&text,
                    " A step is the service of one batch: as traced, %s at the median and %s at "
                    "the 99th percentile.",
                    format_time(device->iterations.median_ns).text,
                    format_time(device->iterations.p99_ns).text);
    if (requests->hold_ns) {
        text_format(&text, " Before that, a timed wait of about %s holds each batch back",
                    format_time(requests->hold_ns).text);
        place_append(&text, &requests->hold);
        text_add(&text, ", as a batching window does.");
    }
    if (requests->is_guess)
        text_add(&text, " That it is a server is a guess from an event loop's uneven waits; with "
                        "--ignore-gaps-over, you say which gaps to leave out.");
    document_add(subject->document, BLOCK_PARAGRAPH, "%s", text.data);
}

static bool is_measured(const struct device_result *device)
{
    return strcmp(device->tracing_basis, TRACING_MEASURED) == 0 && steps_stand_for_run(device);
}

static struct figure untraced_range(const struct device_result *device)
{
    bool of_steps = steps_stand_for_run(device);
    const struct iteration_summary *steps = &device->iterations;
    int64_t length = headline_time_of(device).length,
            uncertainty = max64(0, of_steps ? steps->tracing_uncertainty_ns / steps->count
                                            : device->tracing_uncertainty_ns);
    return format_time_range(max64(0, length - uncertainty), length + uncertainty);
}

static void add_tracing(struct text *out, const struct device_result *device)
{
    bool of_steps = steps_stand_for_run(device);
    struct told_time told = headline_time_of(device);
    struct figure traced = format_time(told.length + told.tracing);
    if (device->tracing_ns < 0)
        text_add(out, "Times are as traced, and the tracer's share of them is unknown. ");
    else if (!device->tracing_basis[0] && tracing_shows(device->tracing_ns, device->window_ns))
        text_format(out, "Tracing added ~%s (%s). ", format_time(device->tracing_ns).text,
                    format_share(device->tracing_ns, device->window_ns).text);
    else if (is_measured(device))
        text_format(out, "With recording, a step took %s. The tables are of that run. ",
                    traced.text);
    else if (tracing_shows(told.tracing, told.length))
        text_format(out,
                    "Recording made %s about %s slower: it took %s, and without would take %s. The "
                    "headline and the savings allow for that, and the tables do not. ",
                    of_steps ? "a step" : "the window",
                    format_share(told.tracing, told.length).text, traced.text,
                    untraced_range(device).text);
}

static void add_process(struct text *out, const struct subject *subject)
{
    const struct trace_summary *trace = &subject->result->trace;
    const struct process_times *process = &trace->process;
    bool is_work = strcmp(trace->window_choice.kind, "work") == 0 && !subject->device->widened_ns;
    if (process->wall_ns)
        text_format(out,
                    "The process took %s: %s before CUDA started, %s more before %s, and %s after "
                    "%s. ",
                    format_time(process->wall_ns).text, format_time(process->before_cuda_ns).text,
                    format_time(process->before_window_ns - process->before_cuda_ns).text,
                    is_work ? "the first GPU operation" : "the window",
                    format_time(process->after_window_ns).text, is_work ? "the last" : "it");
}

void add_steps(struct text *out, int64_t count, const struct iteration_summary *steps)
{
    text_format(out, "%s step%s", format_count(count).text, plural(count));
    if (steps->loop.file[0]) {
        text_add(out, ", each one pass of ");
        place_describe(out, &steps->loop);
    } else if (steps->range[0]) {
        text_format(out, ", each one \"%s\" range", steps->range);
    } else if (strcmp(steps->found_by, step_basis_names[STEPS_BY_PATTERN]) == 0) {
        text_add(out, ", a guess from the order of kernels; --step names others");
    }
    text_add(out, ". ");
}

/* The time before the steps, or with none before the first GPU work. */
static void add_set_up(struct text *out, const struct subject *subject, bool heads)
{
    enum { LEAST_PART = 10 };
    const struct device_result *device = subject->device;
    const struct trace_summary *trace = &subject->result->trace;
    bool is_whole = trace->process.wall_ns && strcmp(trace->window_choice.kind, "work") == 0;
    int64_t run = is_whole ? trace->process.wall_ns : device->window_ns,
            set_up = (is_whole ? trace->process.before_window_ns : 0) +
                     (heads ? device->iterations.startup_ns : 0),
            after = heads ? device->window_ns - device->iterations.span_ns -
                                device->iterations.startup_ns
                          : 0;
    if (set_up >= run / LEAST_PART && set_up > 0)
        text_format(out, "Set-up took %s of the %s %s. ", format_time(set_up).text,
                    format_time(run).text, is_whole ? "run" : "window");
    if (after >= device->window_ns / LEAST_PART && after > 0)
        text_format(out, "The GPU's work goes on for %s after the steps. ",
                    format_time(after).text);
}

void describe_context(const struct subject *subject)
{
    /* With more doubt than one part in this many, a saving may not be worth its work. */
    enum { UNSURE_PART = 4 };
    const struct device_result *device = subject->device;
    const struct iteration_summary *steps = &device->iterations;
    bool stands = steps->count && steps_stand_for_run(device),
         heads = stands && !stall_of(subject->result, device);
    TEXT(text);
    bool leads = steps->count && subject->result->findings.count &&
                 subject->result->findings.items[0].recurring;
    if (!stands && leads)
        text_format(&text, "A loop that is %s of that time has ",
                    format_share(steps->span_ns, device->window_ns).text);
    if (stands || leads)
        add_steps(&text, steps->count, steps);
    if (stands && !heads)
        text_format(&text, "One takes %s. ", format_time(told_step_of(device).length).text);
    add_set_up(&text, subject, heads);
    if (stands && !slow_steps_matter(device) && !device->drift.first_ns &&
        traced_step_of(device).length > steps->median_ns + steps->median_ns / 3)
        text_format(&text, "The steps are uneven: the median one takes %s, and the worst %s. ",
                    format_time(steps->median_ns).text, format_time(steps->worst_ns).text);
    if (is_measured(device))
        text_add(&text, "The step was timed in a second run, with no tracing. ");
    else if (stands && device->tracing_basis[0] &&
             steps->tracing_uncertainty_ns > told_time_of(device, true).length / UNSURE_PART)
        text_format(&text,
                    "Recording distorts steps like these, which may really take %s; 'gpugap run "
                    "--measure' times them. ",
                    untraced_range(device).text);
    if (text.length)
        document_add(subject->document, BLOCK_PARAGRAPH, "%.*s", (int)text.length - 1, text.data);
}

void describe_extent(const struct subject *subject)
{
    TEXT(text);
    add_process(&text, subject);
    add_tracing(&text, subject->device);
    if (text.length)
        document_add(subject->document, BLOCK_PARAGRAPH, "%.*s", (int)text.length - 1, text.data);
}
