#include "warnings.h"

#include <signal.h>

#include "analyzers/attribution/places.h"
#include "analyzers/fixes/fix.h"
#include "doubt_warnings.h"
#include "src/trace/call_names.h"

/* A smaller part would not change what the reader does. */
static bool is_notable(int64_t part, int64_t whole)
{
    return part * 10 > whole;
}

static bool has_whole_graphs(const struct trace *trace)
{
    ARRAY_EACH (type, &trace->types)
        if (type->kind == OP_GRAPH)
            return true;
    return false;
}

/* Launches have no sites in any trace, and host code has a warning of its own. */
static void warn_about_unplaced_calls(const struct device_result *device, struct result *result)
{
    for (size_t i = result->findings.count;
         i-- > 0 && &result->devices.items[result->findings.items[i].device] == device;) {
        const struct finding *finding = &result->findings.items[i];
        const struct fix *fix = fix_find(finding->fix);
        if ((fix->concerns & ABOUT_BOTTLENECK) || fix->is_launch_bound || !finding->apis.count)
            continue;
        result_warn(result, "no-call-sites",
                    "the trace has no stacks for its CUDA calls, so no line is named for them; "
                    "'gpugap run' takes them by default, and nsys with --cudabacktrace=all");
    }
}

/* A reader's note says how its tool records the host. */
static void warn_about_unseen_code(const struct host_profile *profile,
                                   const struct device_result *device, struct result *result)
{
    const struct trace *trace = profile->host->trace;
    int64_t unnamed = 0, work[2] = {0};
    ARRAY_EACH (share, &profile->shares) {
        bool is_named = share->key.stack || share->key.under;
        unnamed += (share->key.traits & TRAIT_HOST) && !is_named ? share->idle : 0;
        if ((share->key.traits & TRAIT_LONG) && share->key.bottleneck == BOTTLENECK_WORK)
            work[is_named] += share->idle;
    }
    bool has_advice = false;
    for (size_t i = result->findings.count;
         i-- > 0 && &result->devices.items[result->findings.items[i].device] == device;)
        has_advice |= strcmp(result->findings.items[i].fix, "overlap-host-work") == 0;
    if (!(has_advice && work[0] >= work[1]) &&
        !(unnamed * 2 > device->causes[CAUSE_HOST] && is_notable(unnamed, device->window_ns)))
        return;
    if (trace_find_note(trace, "own-seccomp-filter"))
        return;
    const char *remedy = trace->samples.count
                             ? NULL
                             : "record it with 'gpugap run', and leave --sample-rate above 0";
    ARRAY_EACH (note, &trace->notes)
        if (strcmp(trace_name(trace, note->code), "how-to-sample") == 0)
            remedy = trace_name(trace, note->message);
    result_warn(
        result, "unseen-host-time", "much host time has no stack, so no line is named for it; %s",
        remedy ? remedy
               : "see 'gpugap doctor', or record for longer or with a higher --sample-rate");
}

void warn_about_device(const struct attribution *attribution, const struct host_profile *profile,
                       const struct device_result *device, struct result *result)
{
    const struct clock_offsets *offsets = &attribution->offsets;
    if (offsets->largest && offsets->uncertainty >= 0)
        result_warn(result, "clock-offset",
                    "GPU times were up to %s away from the host's and were moved for attribution; "
                    "the true offset is uncertain by %s, so shorter gaps may have the wrong cause",
                    format_time(offsets->largest).text, format_time(offsets->uncertainty).text);
    else if (offsets->largest)
        result_warn(result, "clock-offset",
                    "GPU times were at least %s away from the host's and were moved by that much "
                    "for attribution; gaps of that length may have the wrong cause",
                    format_time(offsets->largest).text);
    if (is_notable(device->tracing_ns, device->window_ns))
        result_warn(result, "tracing-cost",
                    "tracing is about %s of the window, mostly as launch and host time, so the "
                    "gaps in the tables are wider than without it",
                    format_share(device->tracing_ns, device->window_ns).text);
    warn_about_doubts(attribution->timeline, device, result);
    const char *neighbours = trace_find_note(profile->host->trace, NOTE_NEIGHBOURS);
    if (is_notable(device->causes[CAUSE_QUEUED], device->window_ns))
        result_warn(
            result, "queued-time",
            "work sat queued on an idle GPU; it may have waited for another device, or %s%s",
            neighbours ? "for another process on this one: "
                       : "a process that was not traced may be using this one",
            neighbours ? neighbours : " (see nvidia-smi)");
    if (is_notable(device->causes[CAUSE_LOADING], device->idle_ns) &&
        attribution->timeline->host->guessed_loading)
        result_warn(result, "guessed-loading",
                    "this trace has no records of lazy loading, so a kernel's slow first launch is "
                    "taken for it");
    warn_about_unseen_code(profile, device, result);
    if (profile->host->trace->sites.count <= 1) /* the first stands for none */
        warn_about_unplaced_calls(device, result);
    if (device->operations == 0 && device->stall_ns < 0)
        result_warn(result, "empty-window", "no GPU work lies in the chosen window");
}

void warn_about_globs(const struct trace *trace, struct globs globs, struct result *result)
{
    for (size_t i = 0; i < globs.count && trace->operations.count; i++) {
        bool is_used = false;
        ARRAY_EACH (type, &trace->types)
            is_used =
                is_used || vendor_kernel_matches(globs.patterns[i], trace_name(trace, type->name));
        if (!is_used)
            result_warn(result, "unused-option",
                        "--comm '%s' matches no kernel; take a name from the table of GPU work",
                        globs.patterns[i]);
    }
}

struct failure_row {
    struct {
        int64_t device;
        uint32_t api, status, site, range;
    } key;
    int64_t count;
};

/*
 * Over the whole trace: a launch that failed before the window explains what is missing inside it.
 */
static void list_failures(struct host_index *host, const int64_t *device_of, struct result *result)
{
    enum { MOST = 100 };
    const struct trace *trace = host->trace;
    CLEANUP(table_deinit) TABLE(struct failure_row) rows = {0};
    ARRAY_EACH (call, &trace->calls) {
        if (!call->status || !call_status_is_failure(call->status))
            continue;
        /* With no work at all, a failed probe may be the reason. */
        if (trace->operations.count &&
            call_failure_is_harmless(call_kind_of(trace, call), call->status))
            continue;
        struct failure_row row = {
            .key = {device_of[call_process(trace, call)], call->api, call->status, call->site,
                    range_index_at(&host->ranges, call->thread, call->start).own}};
        TABLE_ROW(&rows, &row.key)->count++;
    }
    /* Many stacks come to one place. */
    CLEANUP(table_deinit) TABLE(struct failure_result) failures = {0};
    ARRAY_EACH (row, &rows) {
        const char *error = call_status_name(row->key.status);
        struct failure_result key = {
            row->key.device, names_keep(&result->names, trace_api_name(trace, row->key.api)),
            error ? error : names_format(&result->names, "error %u", row->key.status),
            row->key.status,
            place_of(host, row->key.site, (struct enclosing){.own = row->key.range},
                     &result->names)};
        struct failure_result *failure =
            table_row(&failures.table, sizeof key, &key, offsetof(struct failure_result, count));
        failure->count += row->count;
    }
    for (size_t i = 0; i < failures.count && i < MOST; i++)
        *ARRAY_PUSH(&result->failures) = failures.items[i];
    if (rows.count)
        result_warn(result, "failed-calls",
                    "some CUDA calls failed; if the program does not check them, work is missing "
                    "and it only seems fast");
}

static const char *why_no_work(const struct trace *trace, const struct result *result)
{
    if (result->failures.count)
        return "its CUDA calls failed";
    if (trace->untimed_operations.count)
        return "the recording ended before any of it finished";
    if (!trace->facts.complete)
        return "the recording is incomplete";
    if (trace_is_timed(trace))
        return "the program launched nothing in the recorded time";
    if (trace->calls.count)
        return "the program called CUDA but launched nothing while it was recorded";
    if (trace->facts.features & TRACE_FEW_CALLS)
        return "the profiler recorded only the CPU, or the program ran there; check that it found "
               "a GPU and CUPTI";
    if (trace->facts.features & TRACE_NO_STATUS)
        return "the profiler recorded only the CPU, or the program ran there; add "
               "ProfilerActivity.CUDA";
    return "the program never used CUDA, or CUDA was not traced; check the command, and 'gpugap "
           "doctor'";
}

static bool is_worth_a_warning(const struct host_index *host, const char *code)
{
    /* Most programs with graphs make no peer copies, and have lost nothing. */
    if (strcmp(code, "peer-copies") == 0)
        return host->missing.has_copy;
    return !is_among(code, "cupti|how-to-sample|" NOTE_NEIGHBOURS);
}

static bool uses_managed_memory(const struct trace *trace)
{
    ARRAY_EACH (allocation, &trace->allocations)
        if (allocation->memory == MEMORY_MANAGED)
            return true;
    ARRAY_EACH (type, &trace->types)
        if (type->source == MEMORY_MANAGED || type->destination == MEMORY_MANAGED)
            return true;
    ARRAY_EACH (api, &trace->apis)
        if (strstr(trace_name(trace, api->name), "llocManaged"))
            return true;
    return false;
}

/* A note may speak of them too. */
static bool knows_migrations(const struct trace *trace)
{
    ARRAY_EACH (note, &trace->notes)
        if (strcmp(trace_name(trace, note->code), "unified-memory") == 0)
            return true;
    ARRAY_EACH (operation, &trace->operations)
        if (is_migration(trace, operation))
            return true;
    return false;
}

static void warn_about_ending(const struct trace *trace, struct result *result)
{
    int signal = trace->facts.exit_signal;
    bool crashed = signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL;
    if (signal)
        result_warn(result, "program-failed", "the program was ended by signal %d (%s)%s", signal,
                    strsignal(signal),
                    crashed ? "; if it never does that untraced, tracing is the cause" : "");
    else if (trace->facts.exit_status > 0)
        result_warn(result, "program-failed", "the program exited with status %d",
                    trace->facts.exit_status);
}

/* A process's correlation numbers rise with its calls. */
static void name_faulted_kernels(const struct trace *trace, struct result *result)
{
    enum { LISTED = 3 };
    const struct operation *last = NULL;
    struct unfinished {
        uint32_t name;
        const struct operation *kernel;
    };
    CLEANUP(table_deinit) TABLE(struct unfinished) unfinished = {0};
    ARRAY_EACH (operation, &trace->untimed_operations)
        if (operation_type(trace, operation)->kind == OP_KERNEL) {
            TABLE_ROW(&unfinished, &operation_type(trace, operation)->name)->kernel = operation;
            last = !last || operation->correlation > last->correlation ? operation : last;
        }
    ARRAY_EACH (operation, &trace->operations)
        if (!unfinished.count && operation_type(trace, operation)->kind == OP_KERNEL)
            last = !last || operation->start > last->start ? operation : last;
    if (!last)
        return;
    TEXT(names);
    operation_type_describe(&names, trace, last->type);
    size_t listed = 0;
    ARRAY_EACH (other, &unfinished)
        if (other->name != operation_type(trace, last)->name && listed++ < LISTED) {
            text_add(&names, listed == 1 ? "; also unfinished: " : ", ");
            operation_type_describe(&names, trace, other->kernel->type);
        }
    result_warn(
        result, "device-fault",
        "the last kernel recorded before the fault is %s%s. With CUDA_LAUNCH_BLOCKING=1, the "
        "last is the one that faulted",
        names.data, listed > LISTED ? ", and others" : "");
}

void warn_about_trace(struct host_index *host, const int64_t *device_of, struct result *result)
{
    const struct trace *trace = host->trace;
    list_failures(host, device_of, result);
    ARRAY_EACH (note, &trace->notes)
        if (is_worth_a_warning(host, trace_name(trace, note->code)))
            result_warn(result, trace_name(trace, note->code), "%s",
                        trace_name(trace, note->message));
    if (trace_find_note(trace, "device-fault"))
        name_faulted_kernels(trace, result);
    if (trace->operations.count == 0)
        result_warn(result, "no-gpu-work", "the trace has no GPU work: %s",
                    why_no_work(trace, result));
    if (result->trace.lost_records)
        result_warn(result, "lost-records",
                    "%s records were lost, so gaps near them are unknown; record to a faster disk, "
                    "or for less time",
                    format_count(result->trace.lost_records).text);
    if (trace->untimed_operations.count)
        result_warn(result, "untimed-work",
                    "%s GPU operation%s had no valid times and %s left out: unfinished at exit, or "
                    "CUPTI ran out of device buffers (see --device-buffers)",
                    format_count((int64_t)trace->untimed_operations.count).text,
                    plural((int64_t)trace->untimed_operations.count),
                    trace->untimed_operations.count == 1 ? "is" : "are");
    warn_about_ending(trace, result);
    if (uses_managed_memory(trace) && !knows_migrations(trace))
        result_warn(
            result, "unified-memory",
            "the program uses managed memory, and this trace has no migrations: if pages moved, "
            "that "
            "time lies unseen in kernels and host code. gpugap never records them; nsys can");
    if (has_whole_graphs(trace))
        result_warn(result, "whole-graphs",
                    "each graph launch counts as one operation, so gaps inside graphs are hidden; "
                    "to see them, at a higher cost, record with --graph-nodes (nsys: "
                    "--cuda-graph-trace=node)");
}
