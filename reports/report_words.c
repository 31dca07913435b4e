#include "report_words.h"

#include <math.h>

#include "slow_words.h"
#include "src/base/command.h"
#include "src/base/units.h"

enum {
    CALLS = 8,
    RANGES = 5,
    GAPS = 5,
    WORK_ROWS = 6,
    TRANSFER_ROWS = 6,
    FAILURES = 8,
    DEVICES_IN_FULL = 2,
};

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
    struct told_time whole = told_time_of(device, false);
    text_format(&text, "Window: %s%s, %s", subject->result->trace.window,
                device->widened_ns ? WIDENED_WORDS : "", format_time(device->window_ns).text);
    if (tracing_shows(whole.tracing, whole.length))
        text_format(&text, " (%s without recording)", format_time(whole.length).text);
    text_format(&text, ". Busy %s with %s operation%s", format_time(device->busy_ns).text,
                format_count(device->operations).text, plural(device->operations));
    if (device->copy_only_ns)
        text_format(&text, "; only copying for %s", format_time(device->copy_only_ns).text);
    if (device->comm_only_ns)
        text_format(&text, "; only communicating for %s", format_time(device->comm_only_ns).text);
    if (device->fill >= 0)
        text_format(&text, ". Kernels can have used %s of the multiprocessors",
                    format_share((int64_t)(device->fill * 1e4 + 0.5), 10000).text);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s.", text.data);
    if (!iterations->count)
        return;
    struct told_time step = traced_step_of(device);
    text_clear(&text);
    if (iterations->range[0])
        text_format(&text, "\"%s\"", iterations->range);
    else
        text_format(&text, "of %s operation%s", format_count(iterations->operations).text,
                    plural(iterations->operations));
    /* The window cuts one or two steps short, and so few may all be among those. */
    if (iterations->worst_ns < step.length)
        text_format(&text, ": mean %s", format_time(step.length).text);
    else
        text_format(&text, ": median %s, 99th percentile %s, worst %s",
                    format_time(iterations->median_ns).text, format_time(iterations->p99_ns).text,
                    format_time(iterations->worst_ns).text);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s step%s %s; idle %s%s.",
                 format_count(iterations->count).text, plural(iterations->count), text.data,
                 idle_limit(device), format_share(step.idle, step.length).text);
}

static bool is_notable(const struct device_result *device, const struct phase_result *phase)
{
    return phase - device->phases.items == device->main_phase ||
           (phase->end_ns - phase->start_ns) * NOTABLE_PART >= device->window_ns;
}

static void describe_phases(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    size_t loops = 0;
    ARRAY_EACH (phase, &device->phases)
        loops += phase->kind == PHASE_LOOP && is_notable(device, phase);
    if (loops < 2)
        return;
    document_add(subject->document, BLOCK_HEADING, "Phases");
    document_table(subject->document, "rrrrl", "at|length|idle|steps|phase");
    ARRAY_EACH (phase, &device->phases)
        if (is_notable(device, phase)) {
            TEXT(name);
            if (phase->loop.file[0])
                place_describe_code(&name, &phase->loop);
            else
                text_add(&name, phase->name[0] ? phase->name : phase_kind_names[phase->kind]);
            document_row(subject->document, format_moment(phase->start_ns).text,
                         format_time(phase->end_ns - phase->start_ns).text,
                         format_time(phase->idle_ns).text,
                         phase->steps ? format_count(phase->steps).text : "", name.data);
        }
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
                     "%s takes %s under a busy GPU%s. That is harmless.", harmless->api,
                     format_time(harmless->busy_ns).text,
                     harmless->busy_ns > subject->device->busy_ns ? ", summed over threads" : "");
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
        TEXT(where);
        place_describe(&where, &work->place);
        if (where.length)
            document_row(subject->document, "", "", "", "",
                         names_format(&subject->document->names, "  at %s%s%s", where.data,
                                      work->layer[0] ? ", of " : "", work->layer));
    }
    if (shown > subject->device->busy_ns + subject->device->busy_ns / 100)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "Some of these overlap, so they add up to more than the busy time.");
}

void describe_transfer_table(const struct subject *subject)
{
    enum { LEAST_PART = 200 }; /* of the window */
    size_t count = 0;
    ARRAY_EACH (line, &subject->result->transfers) {
        if (line->device != subject->index || count == TRANSFER_ROWS ||
            line->total_ns < subject->device->window_ns / LEAST_PART || line->total_ns <= 0)
            continue;
        if (count++ == 0) {
            document_add(subject->document, BLOCK_HEADING, "Transfers by line");
            document_table(subject->document, "rrrrll", "time|count|bytes|rate|kind|where");
        }
        TEXT(where);
        place_describe(&where, &line->place);
        OWNED char *rate = format_string(
            "%s/s",
            format_bytes((int64_t)fmin(share_of(line->bytes, line->total_ns) * SECOND, 1e18)).text);
        document_row(subject->document, format_time(line->total_ns).text,
                     format_count(line->count).text, format_bytes(line->bytes).text, rate,
                     line->name + (starts_with(line->name, "copy ") ? strlen("copy ") : 0),
                     text_string(&where));
    }
}

void describe_answer(struct document *document, const struct result *result)
{
    struct subject subject = subject_of(document, result, 0);
    describe_diagnosis(&subject, FIRST_SCREEN);
    describe_causes(&subject);
}

void describe_explanations(struct document *document, const struct result *result, int64_t device)
{
    const char *topic = "";
    ARRAY_EACH (explanation, &result->explanations) {
        if (explanation->device != device)
            continue;
        if (strcmp(topic, explanation->topic) != 0)
            document_add(document, BLOCK_HEADING, "How the %s were chosen", explanation->topic);
        topic = explanation->topic;
        document_add(document, BLOCK_BULLET, "%s", explanation->text);
    }
}

static void describe_device(struct document *document, const struct result *result, int64_t index,
                            enum extent_of_report extent)
{
    struct subject subject = subject_of(document, result, index);
    describe_diagnosis(&subject, extent);
    describe_causes(&subject);
    describe_window(&subject);
    describe_extent(&subject);
    describe_phases(&subject);
    describe_slow_tables(&subject);
    describe_calls(&subject);
    describe_ranges(&subject);
    describe_host_code(document, result, index);
    describe_largest_gaps(&subject);
    describe_work(&subject);
    describe_transfer_table(&subject);
    describe_explanations(document, result, index);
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

static void describe_job(struct document *document, const struct result *result,
                         enum extent_of_report extent)
{
    describe_job_diagnosis(document, result, extent);
    describe_job_tables(document, result);
    describe_device(document, result, job_chief_device(result), extent);
}

static void describe_devices(struct document *document, const struct result *result,
                             enum extent_of_report extent)
{
    if (result->devices.count == 0)
        document_add(document, BLOCK_TITLE, "No GPU work in this %s trace", result->trace.source);
    if (result->devices.count > 1)
        describe_ranks(document, result);
    for (size_t i = 0; i < result->devices.count && result->devices.count <= DEVICES_IN_FULL; i++)
        describe_device(document, result, (int64_t)i, extent);
    if (result->devices.count > DEVICES_IN_FULL)
        describe_device(document, result,
                        result->straggler.device >= 0 ? result->straggler.device
                                                      : most_idle_device(result),
                        extent);
}

void describe_report(struct document *document, const struct result *result, const char *path,
                     enum extent_of_report extent)
{
    (is_job(result) ? describe_job : describe_devices)(document, result, extent);
    describe_problems(document, result);
    if (!path || result->devices.count == 0)
        return;
    TEXT(quoted);
    command_add_word(&quoted, path);
    const char *shown = quoted.length <= 55 ? quoted.data : "TRACE";
    document_add(document, BLOCK_HEADING, "Next");
    document_add(document, BLOCK_COMMAND, "gpugap gaps %s", shown);
    document_add(document, BLOCK_COMMAND, "gpugap report %s --format html -o report.html", shown);
}
