/* What the headline leaves out: a stall, waits for requests, other time and the tracer's share. */
#include "report_words.h"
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

static void add_tracing(struct text *out, const struct device_result *device)
{
    const struct iteration_summary *steps = &device->iterations;
    bool of_steps = steps_stand_for_run(device);
    struct told_time told = told_time_of(device, of_steps);
    int64_t count = of_steps ? steps->count : 1;
    if (device->tracing_ns < 0)
        text_add(out, "Times are as traced, and the tracer's share of them is unknown. ");
    else if (!device->tracing_basis[0] && tracing_shows(device->tracing_ns, device->window_ns))
        text_format(out, "Tracing added ~%s (%s). ", format_time(device->tracing_ns).text,
                    format_share(device->tracing_ns, device->window_ns).text);
    else if (tracing_shows(told.tracing, told.length))
        text_format(out,
                    "Tracing added ~%s%s, give or take %s. The headline and the savings are "
                    "without it; all else is as traced. ",
                    format_time(told.tracing / count).text, of_steps ? " a step" : "",
                    format_time(max64(0, of_steps ? steps->tracing_uncertainty_ns
                                                  : device->tracing_uncertainty_ns) /
                                count)
                        .text);
}

static void add_process(struct text *out, const struct trace_summary *trace)
{
    const struct process_times *process = &trace->process;
    bool is_work = strcmp(trace->window_choice.kind, "work") == 0;
    if (process->wall_ns)
        text_format(out,
                    "The process took %s: %s before CUDA started, %s more before %s, and %s after "
                    "%s. ",
                    format_time(process->wall_ns).text, format_time(process->before_cuda_ns).text,
                    format_time(process->before_window_ns - process->before_cuda_ns).text,
                    is_work ? "the first GPU operation" : "the window",
                    format_time(process->after_window_ns).text, is_work ? "the last" : "it");
}

static void add_loop(struct text *out, const struct iteration_summary *steps)
{
    if (steps->loop.file[0]) {
        text_add(out, "A step is one pass of ");
        place_describe(out, &steps->loop);
        bool has_name = steps->loop.function[0] && steps->loop.function[0] != '<';
        text_format(out, "%s%s. ", has_name ? ", in " : "", has_name ? steps->loop.function : "");
    } else if (strcmp(steps->found_by, step_basis_names[STEPS_BY_PATTERN]) == 0) {
        text_add(out, "The steps are a guess from the order of kernels; --step names others. ");
    }
}

void describe_extent(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    const struct iteration_summary *steps = &device->iterations;
    int64_t after = device->window_ns - steps->span_ns - steps->startup_ns;
    TEXT(text);
    bool heads = steps_stand_for_run(device) && !stall_of(subject->result, device);
    if (heads)
        add_loop(&text, steps);
    add_process(&text, &subject->result->trace);
    if (steps->count && !heads) {
        text_format(
            &text, "It ran %s step%s of %s, idle %s%s. ", format_count(steps->count).text,
            plural(steps->count),
            format_time(told_time_of(device, true).length / steps->count).text, idle_limit(device),
            format_share(told_time_of(device, true).idle, told_time_of(device, true).length).text);
        add_loop(&text, steps);
    } else if (steps->count &&
               (device->window_ns - steps->span_ns) * NOTABLE_PART >= device->window_ns) {
        text_format(&text, "The window (%s) is %s%s idle over %s", subject->result->trace.window,
                    idle_limit(device), format_share(device->idle_ns, device->window_ns).text,
                    format_time(device->window_ns).text);
        /* A saving's share of the window is of this length. */
        struct told_time told = told_time_of(device, false);
        if (told.tracing * 10 >= device->window_ns)
            text_format(&text, " (%s untraced)", format_time(told.length).text);
        bool has_start = steps->startup_ns * 2 * NOTABLE_PART >= device->window_ns;
        if (has_start)
            text_format(&text, ": %s before these steps", format_time(steps->startup_ns).text);
        if (after * 2 * NOTABLE_PART >= device->window_ns)
            text_format(&text, has_start ? " and %s after" : ": %s after these steps",
                        format_time(after).text);
        text_add(&text, ". ");
    }
    if (steps->count && steps->span_ns / steps->count > steps->median_ns + steps->median_ns / 3)
        text_format(&text, "The steps are uneven: the median one takes %s, and the worst %s. ",
                    format_time(steps->median_ns).text, format_time(steps->worst_ns).text);
    add_tracing(&text, device);
    if (text.length)
        document_add(subject->document, BLOCK_PARAGRAPH, "%.*s", (int)text.length - 1, text.data);
}
