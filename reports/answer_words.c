/* add_headline and describe_diagnosis: a device's first screen. */
#include <ctype.h>

#include "slow_words.h"
#include "src/base/command.h"
#include "src/base/units.h"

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
    const char *limit = idle_limit(device);
    const struct gap_result *stall = stall_of(result, device);
    if (stall) {
        text_format(out, ": %s for %s of %s, and idle for %s%s",
                    stall->cause == CAUSE_UNKNOWN ? "stalled or in unrecorded work" : "stalled",
                    format_time(stall->duration_ns).text, format_time(device->window_ns).text,
                    limit, format_share(device->idle_ns, device->window_ns).text);
        return;
    }
    struct told_time told = headline_time_of(device);
    if (steps_stand_for_run(device))
        text_format(out, ": a step takes %s, and the GPU is idle for %s%s of it",
                    format_time(told.length).text, limit,
                    format_share(told.idle, told.length).text);
    else
        text_format(out, ": the GPU is idle for %s%s of %s", limit,
                    format_share(told.idle, told.length).text, format_time(told.length).text);
}

static void describe_health(const struct subject *subject)
{
    struct document *document = subject->document;
    const struct device_result *device = subject->device;
    bool is_part = device->window_ns < subject->result->trace.process.wall_ns / 2 ||
                   result_has_warning(subject->result, "short-window");
    struct told_time told = headline_time_of(device);
    document_add(document, BLOCK_HEADING, "Healthy%s: the GPU is busy %s of %s",
                 is_part ? " within the window" : "",
                 format_share(told.length - told.idle, told.length).text,
                 steps_stand_for_run(device) ? "a step"
                 : is_part                   ? "it"
                                             : "the time");
    ARRAY_EACH (work, &subject->result->work) {
        if (work->device == subject->index && strcmp(work->kind, "graph") == 0) {
            document_add(
                document, BLOCK_PARAGRAPH,
                "Busy is not the same as efficient. Graphs are %s of that time; record with "
                "--graph-nodes to see their kernels.",
                format_share(min64(work->total_ns, device->busy_ns), device->busy_ns).text);
            return;
        }
        /* A collective's kernel mostly waits, and its code is not the user's to tune. */
        if (work->device != subject->index || strcmp(work->kind, "kernel") != 0 ||
            starts_with(work->name, "nccl"))
            continue;
        TEXT(text);
        text_format(
            &text, "Busy is not the same as efficient. The top kernel, %s, is %s of that time",
            work->name, format_share(min64(work->total_ns, device->busy_ns), device->busy_ns).text);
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

/* Several devices have a table that shows this. */
static void describe_lone_communication(const struct subject *subject)
{
    const struct device_result *device = subject->device;
    if (subject->result->devices.count == 1 && device->comm_only_ns * 4 >= device->window_ns)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "For %s of the time, the GPU only communicates, which counts as busy. It may "
                     "be waiting for a rank that was not traced; report on all of them together "
                     "to see.",
                     format_share(device->comm_only_ns, device->window_ns).text);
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

static int64_t saving_a_step(const struct subject *subject)
{
    const struct iteration_summary *steps = &subject->device->iterations;
    struct finding all = {.saving_ns = steps->saving_ns};
    ARRAY_EACH (finding, &subject->result->findings)
        if (finding->device == subject->index)
            all.outside_ns = min64(steps->outside_ns, all.outside_ns + finding->outside_ns);
    return finding_whole_saving(&all, TOLD_SAVING(steps)) / steps->count;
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
                of_steps && in_steps < count ? "The %zu in the steps"
                : count == 2                 ? "Both"
                                             : "All %zu",
                of_steps ? in_steps : count);
    int64_t length = (of_steps ? told_step_of(device) : told_time_of(device, false)).length,
            saving = min64(length, of_steps ? saving_a_step(subject) : TOLD_SAVING(device));
    document_add(
        subject->document, BLOCK_PARAGRAPH, "%s together save %s %s%s (%s%s); savings do not add.",
        text.data, (of_steps ? steps->basis : device->basis) == BASIS_BOUND ? "up to" : "about",
        format_time(saving).text, of_steps ? " a step" : "", format_share(saving, length).text,
        !of_steps && steps->count ? " of the window" : "");
}

static void describe_verdict(const struct subject *subject, enum extent_of_report extent)
{
    const struct device_result *device = subject->device;
    size_t count = 0, in_steps = 0;
    ARRAY_EACH (finding, &subject->result->findings)
        if (finding->device == subject->index) {
            in_steps += finding_is_of_iterations(subject->result, finding);
            count++;
        }
    /* A GPU that only copies, or only waits in a collective, is busy and yet not well used. */
    bool computes = (device->copy_only_ns + device->comm_only_ns) * 4 < device->window_ns;
    if (device->healthy && computes) {
        describe_health(subject);
    } else if (device->health_doubt && computes) {
        document_add(subject->document, BLOCK_HEADING,
                     device->fill >= 0 && device->fill < MOSTLY_EMPTY
                         ? "The GPU is busy %s of the time, but mostly empty"
                         : "The GPU seems busy %s of the time, but the trace does not show all",
                     format_share(device->busy_ns, device->window_ns).text);
        document_add(subject->document, BLOCK_PARAGRAPH, "%s", device->health_doubt);
    } else if (count == 0 && (device->healthy || device->health_doubt)) {
        describe_transfers(subject);
    } else {
        describe_lone_communication(subject);
        if (count == 0 && !device_is_doubtful(device))
            describe_cause(subject);
    }
    describe_findings(subject->document, subject->result, subject->index, extent);
    if (extent == ALL_FINDINGS)
        describe_total(subject, count, in_steps);
}

void describe_diagnosis(const struct subject *subject, enum extent_of_report extent)
{
    TEXT(headline);
    add_headline(&headline, subject->result, subject->device);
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
    describe_stall(subject);
    describe_requests(subject);
    describe_doubt(subject);
    describe_context(subject);
    describe_slow_steps(subject);
    if (subject->device->like >= 0)
        document_add(subject->document, BLOCK_PARAGRAPH,
                     "This report keeps the details of only a few ranks. For this one's, report on "
                     "its own trace.");
    if (is_job(subject->result) || subject->device->like >= 0)
        return;
    describe_lone_rank(subject);
    describe_verdict(subject, extent);
}
