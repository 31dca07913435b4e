#include "report_words.h"

#include "escape.h"
#include "src/base/units.h"

enum {
    FINDINGS = 5,
    SITES = 3,
    CALLS = 8,
    RANGES = 5,
    GAPS = 5,
    WORK_ROWS = 6,
    FAILURES = 8,
    DEVICES_IN_FULL = 2,
    NOTABLE_PART = 50, /* of the window */
};

/* One device of a result, being described. */
struct subject {
    struct document *document;
    const struct result *result;
    const struct device_result *device;
    int64_t index;
};

static struct subject subject_of(struct document *document, const struct result *result,
                                 int64_t index)
{
    return (struct subject){document, result, &result->devices.items[index], index};
}

void add_headline(struct text *out, const struct result *result, const struct device_result *device)
{
    const char *program = device->program[0] ? device->program : base_name(result->trace.command);
    const char *command = result->trace.command, *script_end = strstr(command, ".py"),
               *script = script_end;
    while (script && script > command && !strchr(" /'", script[-1]))
        script--;
    if (result->devices.count > 1)
        device_describe(out, result, device);
    else if (script && starts_with(program, "python"))
        text_format(out, "%.*s.py", (int)(script_end - script), script);
    else if (program[0])
        text_add(out, program);
    else
        text_format(out, "%s trace", result->trace.source);
    if (device->name[0])
        text_format(out, " on %s", device->name);
    const struct iteration_summary *steps = &device->iterations;
    if (steps->count)
        text_format(out, ": %s step%s of %s, idle %s", format_count(steps->count).text,
                    plural(steps->count), format_time(steps->span_ns / steps->count).text,
                    format_share(steps->idle_ns, steps->span_ns).text);
    else
        text_format(out, ": idle %s of %s", format_share(device->idle_ns, device->window_ns).text,
                    format_time(device->window_ns).text);
}

static const char *about(enum basis basis)
{
    return basis == BASIS_BOUND ? "up to" : "about";
}

/* Adds 'the loop "eval" of 80 steps at 3.20 s'. */
static void add_loop(struct text *out, const struct phase_result *loop)
{
    text_format(out, loop->name[0] ? "the loop \"%s\"" : "the loop%s", loop->name);
    text_format(out, " of %s steps at %s", format_count(loop->steps).text,
                format_time(loop->start_ns).text);
}

/* Adds "about 6.8 ms a step (39%", or "up to 1.2 s (14%". */
static void add_saving(struct text *out, const struct device_result *device, enum basis basis,
                       int64_t saving, bool of_steps)
{
    const struct iteration_summary *steps = &device->iterations;
    text_format(out, "%s %s%s (%s", about(basis),
                format_time(of_steps ? saving / steps->count : saving).text,
                of_steps ? " a step" : "",
                format_share(of_steps ? min64(saving, steps->span_ns) : saving,
                             of_steps ? steps->span_ns : device->window_ns)
                    .text);
}

void add_finding_title(struct text *out, const struct result *result, const struct finding *finding)
{
    const struct device_result *device = &result->devices.items[finding->device];
    bool of_steps = finding_is_of_iterations(result, finding);
    text_format(out, "%s: saves ", finding->title);
    add_saving(out, device, finding->basis, finding->saving_ns, of_steps);
    text_add(out, !of_steps && device->iterations.count ? " of the run" : "");
    text_add(out, finding->recurring ? ")" : ", once)");
    if (!of_steps && (uint64_t)finding->phase < device->phases.count) {
        text_add(out, ", in ");
        add_loop(out, &device->phases.items[finding->phase]);
    }
}

static void describe_finding(const struct subject *subject, const struct finding *finding)
{
    int64_t steps =
        finding_is_of_iterations(subject->result, finding) ? subject->device->iterations.count : 0;
    TEXT(text);
    add_finding_title(&text, subject->result, finding);
    document_add(subject->document, BLOCK_ITEM, "%s", text.data);
    document_add(subject->document, BLOCK_DETAIL, "%s", finding->evidence);
    for (size_t i = 0; i < finding->sites.count && i < SITES; i++) {
        const struct site_result *site = &finding->sites.items[i];
        if (i > 0 && site->idle_ns * 20 < finding->sites.items[0].idle_ns)
            break;
        text_clear(&text);
        (site->state[0] ? place_describe_code : place_describe)(&text, &site->place);
        if (finding->sites.count > 1 && site->idle_ns)
            text_format(&text, " (%s idle%s)", format_time(site->idle_ns / max64(1, steps)).text,
                        steps ? " a step" : "");
        document_add(subject->document, BLOCK_DETAIL, "%s", text_string(&text));
    }
    document_add(subject->document, BLOCK_DETAIL, "%s", finding->advice);
}

static void describe_health(const struct subject *subject)
{
    struct document *document = subject->document;
    const struct device_result *device = subject->device;
    document_add(document, BLOCK_HEADING, "Healthy: the GPU is busy %s of the time",
                 format_share(device->busy_ns, device->window_ns).text);
    ARRAY_EACH (work, &subject->result->work) {
        if (work->device == subject->index && strcmp(work->kind, "graph") == 0) {
            document_add(
                document, BLOCK_PARAGRAPH,
                "Busy is not the same as efficient. Graphs are %s of that time; record with "
                "--graph-nodes to see their kernels.",
                format_share(min64(work->total_ns, device->busy_ns), device->busy_ns).text);
            return;
        }
        if (work->device != subject->index || strcmp(work->kind, "kernel") != 0)
            continue;
        TEXT(text);
        text_format(
            &text, "Busy is not the same as efficient. The top kernel, %s, is %s of that time",
            work->name, format_share(min64(work->total_ns, device->busy_ns), device->busy_ns).text);
        if (work->blocks > 0 && device->multiprocessors > 0)
            text_format(&text, ", with %s block%s for %s SMs%s", format_count(work->blocks).text,
                        plural(work->blocks), format_count(device->multiprocessors).text,
                        work->blocks < device->multiprocessors ? ", so it cannot fill the GPU"
                                                               : "");
        bool rocm =
            subject->result->calls.count && starts_with(subject->result->calls.items[0].api, "hip");
        document_add(document, BLOCK_PARAGRAPH, "%s. %s", text.data,
                     rocm ? "ROCm Compute Profiler looks inside it." : "To look inside it:");
        if (rocm)
            return;
        OWNED char *function = format_string("%.*s", (int)strcspn(work->name, "<"), work->name);
        text_clear(&text);
        escape_shell(&text, function);
        const char *command = subject->result->trace.command;
        document_add(document, BLOCK_COMMAND, "ncu --set full -c 1 -k %s %s", text.data,
                     command[0] && text.length + strlen(command) < 70 ? command : "COMMAND");
        return;
    }
}

static void describe_transfers(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    bool communicates = device->comm_only_ns >= device->copy_only_ns;
    document_add(
        subject->document, BLOCK_HEADING, "The GPU is seldom idle, but only %s for %s of the time",
        communicates ? "communicates" : "copies",
        format_share(max64(device->comm_only_ns, device->copy_only_ns), device->window_ns).text);
    document_add(subject->document, BLOCK_PARAGRAPH,
                 communicates ? "That is the transfers themselves, and waiting for other ranks. A "
                                "report on all the ranks' traces together names a straggler."
                              : "The table of GPU work shows which copies those are.");
}

/* Where several findings are of the steps, their total matters more than one with start-up in it.
 */
static void describe_total(const struct subject *subject, size_t count, size_t in_steps)
{
    const struct device_result *device = subject->device;
    const struct iteration_summary *steps = &device->iterations;
    bool of_steps = in_steps > 1 && steps->saving_ns > 0;
    if (count < 2)
        return;
    TEXT(text);
    text_format(&text,
                of_steps && in_steps < count ? "The %zu in the steps together save "
                                             : "All %zu together save ",
                of_steps ? in_steps : count);
    int64_t saving = of_steps ? steps->saving_ns : device->saving_ns;
    add_saving(&text, device, of_steps ? steps->basis : device->basis, saving, of_steps);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s%s); savings do not add.%s%s", text.data,
                 !of_steps && steps->count ? " of the run" : "",
                 saving > (of_steps ? steps->idle_ns : device->idle_ns) + device->copy_only_ns
                     ? " Part of that is overlap of streams, which the GPU has room for."
                     : "",
                 count > FINDINGS ? " The JSON report has the rest." : "");
}

static void describe_findings(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    size_t count = 0, in_steps = 0;
    ARRAY_EACH (finding, &subject->result->findings) {
        if (finding->device != subject->index)
            continue;
        in_steps += finding_is_of_iterations(subject->result, finding);
        if (count++ == 0)
            document_add(subject->document, BLOCK_HEADING, "What to fix");
        if (count <= FINDINGS)
            describe_finding(subject, finding);
    }
    describe_total(subject, count, in_steps);
    /* A GPU that only copies, or only waits in a collective, is busy and yet not well used. */
    bool computes = (device->copy_only_ns + device->comm_only_ns) * 4 < device->window_ns;
    if (device->healthy && computes) {
        /* A report that an earlier version saved may have both. */
        if (!device_has_large_saving(subject->result, subject->index))
            describe_health(subject);
    } else if (count == 0 && device->healthy) {
        describe_transfers(subject);
    } else if (count == 0) {
        document_add(subject->document, BLOCK_HEADING,
                     "No single fix saves 2%%, yet the GPU is often idle");
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "Most of that time is '%s'. The tables below show where it lies.",
                     cause_names[largest_cause(device->causes)]);
    }
}

static void add_bar(struct text *out, int64_t part, int64_t whole)
{
    static const char *const eighths[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    for (int64_t left = (int64_t)(160 * share_of(min64(part, whole), whole) + 0.5); left > 0;
         left -= 8)
        text_add(out, eighths[min64(left, 8)]);
}

static void describe_causes(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    if (device->idle_ns <= 0)
        return;
    document_add(subject->document, BLOCK_HEADING, "Idle time by cause");
    document_table(subject->document, "lrrrl",
                   device->iterations.count ? "cause|idle|share|a step|" : "cause|idle|share||");
    int64_t left[CAUSE_COUNT];
    memcpy(left, device->causes, sizeof left);
    for (enum cause cause; left[cause = largest_cause(left)] > 0; left[cause] = 0) {
        TEXT(bar);
        add_bar(&bar, left[cause], device->idle_ns);
        document_row(subject->document, cause_names[cause], format_time(left[cause]).text,
                     format_share(left[cause], device->idle_ns).text,
                     device->iterations.count ? format_time(device->iterations.causes[cause]).text
                                              : "",
                     text_string(&bar));
    }
}

static void describe_window(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    const struct iteration_summary *iterations = &device->iterations;
    TEXT(text);
    text_format(&text, "Window: %s. Busy %s with %s operation%s", subject->result->trace.window,
                format_time(device->busy_ns).text, format_count(device->operations).text,
                plural(device->operations));
    if (device->copy_only_ns)
        text_format(&text, "; only copying for %s", format_time(device->copy_only_ns).text);
    if (device->comm_only_ns)
        text_format(&text, "; only communicating for %s", format_time(device->comm_only_ns).text);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s.", text.data);
    if (!iterations->count)
        return;
    text_clear(&text);
    if (iterations->range[0])
        text_format(&text, "\"%s\"", iterations->range);
    else
        text_format(&text, "of %s operation%s", format_count(iterations->operations).text,
                    plural(iterations->operations));
    document_add(subject->document, BLOCK_PARAGRAPH,
                 "Steps %s: median %s, 99th percentile %s, worst %s; idle %s.", text.data,
                 format_time(iterations->median_ns).text, format_time(iterations->p99_ns).text,
                 format_time(iterations->worst_ns).text,
                 format_share(iterations->idle_ns, iterations->span_ns).text);
}

static void describe_phases(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    size_t loops = 0;
    ARRAY_EACH (phase, &device->phases)
        loops += phase->kind == PHASE_LOOP;
    if (loops < 2)
        return;
    document_add(subject->document, BLOCK_HEADING, "Phases");
    document_table(subject->document, "rrrrl", "at|length|idle|steps|phase");
    ARRAY_EACH (phase, &device->phases)
        if (phase->steps || (phase->end_ns - phase->start_ns) * NOTABLE_PART >= device->window_ns)
            document_row(subject->document, format_moment(phase->start_ns).text,
                         format_time(phase->end_ns - phase->start_ns).text,
                         format_time(phase->idle_ns).text,
                         phase->steps ? format_count(phase->steps).text : "",
                         phase->name[0] ? phase->name : phase_kind_names[phase->kind]);
}

static bool is_blamed(const struct subject *subject, const char *api)
{
    ARRAY_EACH (finding, &subject->result->findings)
        ARRAY_EACH (named, &finding->apis)
            if (finding->device == subject->index && strcmp(*named, api) == 0)
                return true;
    return false;
}

static void describe_calls(const struct subject *subject)
{
    const struct call_result *harmless = NULL;
    size_t count = 0;
    ARRAY_EACH (call, &subject->result->calls) {
        if (call->device != subject->index)
            continue;
        if (call->busy_ns * 10 >= subject->device->window_ns &&
            call->busy_ns > 4 * (call->idle_ns + call->exposed_ns) &&
            !is_blamed(subject, call->api) && (!harmless || call->busy_ns > harmless->busy_ns))
            harmless = call;
        if (count >= CALLS ||
            (call->total_ns + call->exposed_ns) * 1000 < subject->device->window_ns)
            continue;
        if (count++ == 0) {
            document_add(subject->document, BLOCK_HEADING, "Calls");
            document_table(subject->document, "rrrrrl",
                           "idle|under busy GPU|count|drained the queue|idle after that|call");
        }
        document_row(subject->document, format_time(call->idle_ns).text,
                     format_time(call->busy_ns).text, format_count(call->count).text,
                     call->drains ? format_count(call->drains).text : "",
                     call->drains ? format_time(call->exposed_ns).text : "", call->api);
    }
    if (harmless)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "%s takes %s under a busy GPU. That is harmless.", harmless->api,
                     format_time(harmless->busy_ns).text);
}

static void describe_ranges(const struct subject *subject)
{
    size_t count = 0;
    ARRAY_EACH (range, &subject->result->ranges) {
        if (range->device != subject->index || count == RANGES)
            continue;
        if (count++ == 0) {
            document_add(subject->document, BLOCK_HEADING, "Idle time by range");
            document_table(subject->document, "rrl", "idle|share|innermost range");
        }
        document_row(subject->document, format_time(range->idle_ns).text,
                     format_share(range->idle_ns, subject->device->idle_ns).text, range->name);
    }
}

static void describe_largest_gaps(const struct subject *subject)
{
    size_t count = 0;
    ARRAY_EACH (gap, &subject->result->gaps) {
        if (gap->device != subject->index || count == GAPS)
            continue;
        if (count++ == 0) {
            document_add(subject->document, BLOCK_HEADING, "Largest gaps");
            document_table(subject->document, "rrlll", "length|at|cause|longest call|where");
        }
        TEXT(where);
        if (gap_is_placed_by_samples(gap))
            place_describe_code(&where, &gap->place);
        else
            describe_gap_place(&where, gap);
        if (where.length == 0 && gap->before[0])
            text_format(&where, "before %s", gap->before);
        bool in_call = gap->calls.count && gap->calls.items[0].idle_ns * 4 >= gap->duration_ns;
        document_row(subject->document, format_time(gap->duration_ns).text,
                     format_moment(gap->start_ns).text, cause_names[gap->cause],
                     in_call ? gap->calls.items[0].api : "", text_string(&where));
    }
}

static void describe_work(const struct subject *subject)
{
    size_t count = 0;
    int64_t shown = 0;
    ARRAY_EACH (work, &subject->result->work) {
        if (work->device != subject->index || count == WORK_ROWS)
            continue;
        shown += work->total_ns;
        if (count++ == 0) {
            document_add(subject->document, BLOCK_HEADING, "GPU work");
            document_table(subject->document, "rrrrl", "time|count|median|size|name");
        }
        OWNED char *size =
            work->blocks
                ? format_string("%s block%s", format_count(work->blocks).text, plural(work->blocks))
                : copy_string(work->bytes ? format_bytes(work->bytes).text : "");
        document_row(subject->document, format_time(work->total_ns).text,
                     format_count(work->count).text, format_time(work->median_ns).text, size,
                     work->name);
    }
    if (shown > subject->device->busy_ns + subject->device->busy_ns / 100)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "Some of these overlap, so they add up to more than the busy time.");
}

/* What the headline leaves out: the time around the steps, and the tracer's. */
static void describe_extent(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    const struct iteration_summary *steps = &device->iterations;
    int64_t after = device->window_ns - steps->span_ns - steps->startup_ns;
    TEXT(text);
    if (steps->count && (device->window_ns - steps->span_ns) * NOTABLE_PART >= device->window_ns) {
        text_format(&text, "The run is %s idle over %s",
                    format_share(device->idle_ns, device->window_ns).text,
                    format_time(device->window_ns).text);
        bool has_start = steps->startup_ns * 2 * NOTABLE_PART >= device->window_ns;
        if (has_start)
            text_format(&text, ": %s before these steps", format_time(steps->startup_ns).text);
        if (after * 2 * NOTABLE_PART >= device->window_ns)
            text_format(&text, has_start ? " and %s after" : ": %s after these steps",
                        format_time(after).text);
        text_add(&text, ". ");
    }
    if (device->tracing_ns > 0 && device->tracing_ns * 200 >= device->window_ns)
        text_format(&text, "Tracing added ~%s (%s). ", format_time(device->tracing_ns).text,
                    format_share(device->tracing_ns, device->window_ns).text);
    if (text.length)
        document_add(subject->document, BLOCK_PARAGRAPH, "%.*s", (int)text.length - 1, text.data);
}

static void describe_top(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    TEXT(headline);
    add_headline(&headline, subject->result, device);
    document_add(subject->document, BLOCK_TITLE, "%s", headline.data);
    if (!subject->result->trace.complete && subject->result->devices.count == 1)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "The trace is incomplete; see the warnings.");
    ARRAY_EACH (failure, &subject->result->failures)
        if (failure->device == subject->index && strstr(failure->api, "Launch")) {
            document_add(subject->document, BLOCK_PARAGRAPH,
                         "First: %s failed %s time%s with %s, so that work never ran.",
                         failure->api, format_count(failure->count).text, plural(failure->count),
                         failure->error);
            break;
        }
    describe_extent(subject);
    describe_findings(subject);
    describe_causes(subject);
}

void describe_answer(struct document *document, const struct result *result)
{
    struct subject subject = subject_of(document, result, 0);
    describe_top(&subject);
}

static void describe_device(struct document *document, const struct result *result, int64_t index)
{
    struct subject subject = subject_of(document, result, index);
    describe_top(&subject);
    describe_window(&subject);
    describe_phases(&subject);
    describe_calls(&subject);
    describe_ranges(&subject);
    describe_host_code(document, result, index);
    describe_largest_gaps(&subject);
    describe_work(&subject);
}

static void describe_problems(struct document *document, const struct result *result)
{
    for (size_t i = 0; i < result->failures.count && i < FAILURES; i++) {
        const struct failure_result *failure = &result->failures.items[i];
        if (i == 0) {
            document_add(document, BLOCK_HEADING, "Failed calls");
            document_table(document, "rlll", "count|call|error|where");
        }
        TEXT(where);
        place_describe(&where, &failure->place);
        document_row(document, format_count(failure->count).text, failure->api, failure->error,
                     text_string(&where));
    }
    if (result->warnings.count)
        document_add(document, BLOCK_HEADING, "Warnings");
    ARRAY_EACH (warning, &result->warnings)
        document_add(document, BLOCK_BULLET, "%s", warning->message);
}

static int64_t most_idle_device(const struct result *result)
{
    const struct device_result *most = result->devices.items;
    for (const struct device_result *device = most;
         device < result->devices.items + result->devices.count; device++)
        if (share_of(device->idle_ns, device->window_ns) > share_of(most->idle_ns, most->window_ns))
            most = device;
    return most - result->devices.items;
}

void describe_report(struct document *document, const struct result *result, const char *path)
{
    if (result->devices.count == 0)
        document_add(document, BLOCK_TITLE, "No GPU work in this %s trace", result->trace.source);
    if (result->devices.count > 1)
        describe_ranks(document, result);
    for (size_t i = 0; i < result->devices.count && result->devices.count <= DEVICES_IN_FULL; i++)
        describe_device(document, result, (int64_t)i);
    if (result->devices.count > DEVICES_IN_FULL)
        describe_device(document, result,
                        result->straggler.device >= 0 ? result->straggler.device
                                                      : most_idle_device(result));
    describe_problems(document, result);
    if (!path || result->devices.count == 0)
        return;
    TEXT(quoted);
    escape_shell(&quoted, path);
    const char *shown = quoted.length <= 55 ? quoted.data : "TRACE";
    document_add(document, BLOCK_HEADING, "Next");
    document_add(document, BLOCK_COMMAND, "gpugap gaps %s", shown);
    document_add(document, BLOCK_COMMAND, "gpugap report %s --format html -o report.html", shown);
}
