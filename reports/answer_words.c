/* add_headline and describe_diagnosis: a device's first screen. */
#include <ctype.h>

#include "report_words.h"
#include "src/base/command.h"
#include "src/base/units.h"

enum { SITES = 3, BLOCKERS = 6 };
#define LEAST_SHARE 0.1 /* of the workers' time, for a line after their first to be shown */

/* A saving says how uncertain the tracer makes it, if that is over one part in this many. */
enum { UNSURE_PART = 50 };

const char *idle_limit(const struct device_result *device)
{
    return device_is_doubtful(device) ? "at most " : "";
}

void add_program(struct text *out, const struct result *result, const struct device_result *device)
{
    OWNED char *started = command_program(result->trace.command);
    const char *program = device->program[0] ? device->program : started;
    OWNED char *script = command_script(result->trace.command);
    if (script[0] && starts_with(program, "python"))
        text_add(out, script);
    else if (device->iterations.loop.own.file[0] && starts_with(program, "python"))
        text_add(out, base_name(device->iterations.loop.own.file));
    else if (program[0])
        text_add(out, program);
    else
        text_format(out, "%s trace", result->trace.source);
}

void add_headline(struct text *out, const struct result *result, const struct device_result *device)
{
    (result->devices.count > 1 ? device_describe : add_program)(out, result, device);
    if (device->name[0])
        text_format(out, " on %s", device->name);
    const struct iteration_summary *steps = &device->iterations;
    const char *limit = idle_limit(device);
    const struct gap_result *stall = stall_of(result, device);
    if (stall) {
        text_format(out, ": %s for %s of %s, idle %s%s",
                    stall->cause == CAUSE_UNKNOWN ? "stalled or in unrecorded work" : "stalled",
                    format_time(stall->duration_ns).text, format_time(device->window_ns).text,
                    limit, format_share(device->idle_ns, device->window_ns).text);
        return;
    }
    bool of_steps = steps_stand_for_run(device);
    struct told_time told = told_time_of(device, of_steps);
    int64_t count = of_steps ? steps->count : 1;
    if (of_steps)
        text_format(out, ": %s step%s of %s, idle %s%s", format_count(count).text, plural(count),
                    format_time(told.length / count).text, limit,
                    format_share(told.idle, told.length).text);
    else
        text_format(out, ": idle %s%s of %s", limit, format_share(told.idle, told.length).text,
                    format_time(told.length).text);
    if (tracing_shows(told.tracing, told.length))
        text_format(out, " (%s as traced)", format_time((told.length + told.tracing) / count).text);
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
    int64_t length = told_time_of(device, of_steps).length;
    text_format(out, "%s %s%s (%s", about(basis),
                format_time(of_steps ? saving / device->iterations.count : saving).text,
                of_steps ? " a step" : "",
                format_share(of_steps ? min64(saving, length) : saving, length).text);
}

static void add_finding_title(struct text *out, const struct result *result,
                              const struct finding *finding)
{
    const struct device_result *device = &result->devices.items[finding->device];
    bool of_steps = finding_is_of_iterations(result, finding);
    text_format(out, "%s: saves ", finding->title);
    add_saving(out, device, finding->basis, TOLD_SAVING(finding), of_steps);
    text_add(out, !of_steps && device->iterations.count ? " of the window" : "");
    text_add(out, finding->recurring ? ")" : ", once)");
    if (!of_steps && (uint64_t)finding->phase < device->phases.count) {
        text_add(out, ", in ");
        add_loop(out, &device->phases.items[finding->phase]);
    }
}

static void describe_behind(struct document *document, const struct site_result *site)
{
    for (size_t i = 0; i < site->behind.count && i < SITES; i++) {
        const struct behind_result *line = &site->behind.items[i];
        if (i > 0 && line->share < LEAST_SHARE)
            break;
        TEXT(text);
        place_describe_code(&text, &line->place);
        document_add(document, BLOCK_DETAIL, "behind it: %s (%.0f%%)",
                     text.length ? text.data : "code with no stack", 100 * line->share);
    }
}

void describe_remedy(struct document *document, const struct finding *finding, int64_t steps)
{
    TEXT(text);
    for (size_t i = 0; i < finding->blockers.count && i < BLOCKERS; i++) {
        const struct site_result *site = &finding->blockers.items[i];
        text_clear(&text);
        place_describe(&text, &site->place);
        document_add(document, BLOCK_DETAIL, "sync: %s (%s a step)", text_string(&text),
                     format_rate(site->per_iteration).text);
    }
    for (size_t i = 0; i < finding->sites.count && i < SITES; i++) {
        const struct site_result *site = &finding->sites.items[i];
        if (i > 0 && site->idle_ns * 20 < finding->sites.items[0].idle_ns)
            break;
        text_clear(&text);
        (site->state[0] ? place_describe_code : place_describe)(&text, &site->place);
        if (finding->sites.count > 1 && site->idle_ns)
            text_format(&text, " (%s idle%s)", format_time(site->idle_ns / max64(1, steps)).text,
                        steps ? " a step" : "");
        document_add(document, BLOCK_DETAIL, "%s", text_string(&text));
        describe_behind(document, site);
    }
    document_add(document, BLOCK_DETAIL, "%s", finding->advice);
}

static void describe_finding(const struct subject *subject, const struct finding *finding)
{
    int64_t steps =
        finding_is_of_iterations(subject->result, finding) ? subject->device->iterations.count : 0;
    TEXT(text);
    add_finding_title(&text, subject->result, finding);
    document_add(subject->document, BLOCK_ITEM, "%s", text.data);
    text_clear(&text);
    text_add(&text, finding->evidence);
    if (finding->untraced_uncertainty_ns >
        told_time_of(subject->device, steps).length / UNSURE_PART)
        text_format(&text, " As traced it saves %s, and untraced that is uncertain by %s.",
                    format_time(finding->saving_ns / max64(1, steps)).text,
                    format_time(finding->untraced_uncertainty_ns / max64(1, steps)).text);
    document_add(subject->document, BLOCK_DETAIL, "%s", text_string(&text));
    describe_remedy(subject->document, finding, steps);
}

static void describe_health(const struct subject *subject)
{
    struct document *document = subject->document;
    const struct device_result *device = subject->device;
    bool is_part = device->window_ns < subject->result->trace.process.wall_ns / 2 ||
                   result_has_warning(subject->result, "short-window");
    document_add(document, BLOCK_HEADING, "Healthy%s: the GPU is busy %s of %s",
                 is_part ? " within the window" : "",
                 format_share(device->busy_ns, device->window_ns).text,
                 is_part ? "it" : "the time");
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
        command_add_word(&text, function);
        const char *command = subject->result->trace.command;
        document_add(document, BLOCK_COMMAND, "ncu --set full -c 1 -k %s %s", text.data,
                     subject->result->trace.keeps_arguments && command[0] &&
                             text.length + strlen(command) < 70
                         ? command
                         : "COMMAND");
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

/* Adds the warning as a sentence, if there is one with that code. */
static bool add_warning(struct text *out, const struct result *result, const char *code)
{
    ARRAY_EACH (warning, &result->warnings)
        if (strcmp(warning->code, code) == 0 && warning->message[0]) {
            text_format(out, "%c%s. ", toupper((unsigned char)warning->message[0]),
                        warning->message + 1);
            return true;
        }
    return false;
}

static void add_costliest_call(struct text *out, const struct subject *subject, int64_t time)
{
    ARRAY_EACH (call, &subject->result->calls)
        if (call->device == subject->index) {
            if (call->idle_ns > time / 2)
                text_format(out, "%s of the idle time lies in %s call%s of %s. ",
                            format_time(call->idle_ns).text, format_count(call->count).text,
                            plural(call->count), call->api);
            return;
        }
}

/* The GPU is often idle, and no fix is known to change that. */
static void describe_cause(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    const struct result *result = subject->result;
    enum cause cause = largest_cause(device->causes);
    struct told_time told = told_time_of(device, false);
    if (told.idle * 2 < device->idle_ns && told.idle * 10 <= told.length) {
        document_add(subject->document, BLOCK_HEADING,
                     "Nothing to fix: most of the idle time is the tracer's");
        return;
    }
    if (device->causes[cause] > device->idle_ns / 2)
        document_add(subject->document, BLOCK_HEADING, "The cause '%s' holds %s of the time%s",
                     cause_names[cause],
                     format_share(device->causes[cause], device->window_ns).text,
                     tracing_shows(told.tracing, told.length) ? ", as traced" : "");
    else
        document_add(subject->document, BLOCK_HEADING,
                     "No single fix saves 2%%: the idle time has several causes");
    TEXT(text);
    if (cause == CAUSE_QUEUED)
        add_warning(&text, result, "queued-time");
    else if (cause != CAUSE_UNKNOWN)
        add_costliest_call(&text, subject, device->causes[cause]);
    else if (!add_warning(&text, result, "migrations") &&
             !add_warning(&text, result, "missing-calls"))
        add_warning(&text, result, "unknown-time");
    document_add(subject->document, BLOCK_PARAGRAPH, "%sThe tables show where the time lies.",
                 text_string(&text));
}

static void describe_doubt(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    if (device->doubtful_ns <= device->window_ns / NOTABLE_PART)
        return;
    TEXT(text);
    add_warning(&text, subject->result, "missing-work");
    add_warning(&text, subject->result, "untraced-work");
    add_warning(&text, subject->result, "impossible-duration");
    document_add(subject->document, BLOCK_PARAGRAPH,
                 "%sThe GPU may have been busy for %s (%s) that counts as idle.",
                 text_string(&text), format_time(device->doubtful_ns).text,
                 format_share(device->doubtful_ns, device->window_ns).text);
}

/* Where several findings are of the steps, their total matters more than one with start-up in it.
 */
static void describe_total(const struct subject *subject, size_t count, size_t in_steps,
                           size_t most)
{
    const struct device_result *device = subject->device;
    const struct iteration_summary *steps = &device->iterations;
    bool of_steps = in_steps > 1 && steps->saving_ns > 0;
    if (count < 2)
        return;
    TEXT(text);
    text_format(&text,
                of_steps && in_steps < count ? "The %zu in the steps together save "
                : count == 2                 ? "Both together save "
                                             : "All %zu together save ",
                of_steps ? in_steps : count);
    int64_t saving = of_steps ? TOLD_SAVING(steps) : TOLD_SAVING(device);
    add_saving(&text, device, of_steps ? steps->basis : device->basis, saving, of_steps);
    document_add(subject->document, BLOCK_PARAGRAPH, "%s%s); savings do not add.%s%s", text.data,
                 !of_steps && steps->count ? " of the window" : "",
                 saving > told_time_of(device, of_steps).idle + device->copy_only_ns +
                              device->comm_only_ns
                     ? " Part of that is overlap of streams, which the GPU has room for."
                     : "",
                 count > most ? " The JSON report has the rest." : "");
}

static void describe_findings(const struct subject *subject, size_t most)
{
    const struct device_result *device = subject->device;
    size_t count = 0, in_steps = 0;
    ARRAY_EACH (finding, &subject->result->findings) {
        if (finding->device != subject->index)
            continue;
        in_steps += finding_is_of_iterations(subject->result, finding);
        if (count++ == 0)
            document_add(subject->document, BLOCK_HEADING, "What to fix");
        if (count <= most)
            describe_finding(subject, finding);
    }
    describe_total(subject, count, in_steps, most);
    /* A GPU that only copies, or only waits in a collective, is busy and yet not well used. */
    bool computes = (device->copy_only_ns + device->comm_only_ns) * 4 < device->window_ns;
    if (device->healthy && computes) {
        describe_health(subject);
    } else if (device->health_doubt && computes) {
        document_add(subject->document, BLOCK_HEADING,
                     "The GPU seems busy %s of the time, but the trace does not show all",
                     format_share(device->busy_ns, device->window_ns).text);
        document_add(subject->document, BLOCK_PARAGRAPH, "%s", device->health_doubt);
    } else if (count == 0 && (device->healthy || device->health_doubt)) {
        describe_transfers(subject);
    } else if (count == 0 && !device_is_doubtful(device)) {
        describe_cause(subject);
    }
}

void describe_diagnosis(const struct subject *subject, size_t most)
{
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
    describe_stall(subject);
    describe_requests(subject);
    describe_doubt(subject);
    describe_extent(subject);
    if (subject->device->like >= 0)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "This report keeps the details of only a few ranks. For this one's, report on "
                     "its own trace.");
    if (is_job(subject->result) || subject->device->like >= 0)
        return;
    describe_lone_rank(subject);
    describe_findings(subject, most);
}
