#include "warnings.h"

#include "src/trace/call_names.h"
#include "tally.h"

static bool has_whole_graphs(const struct trace *trace)
{
    ARRAY_EACH (type, &trace->types)
        if (type->kind == OP_GRAPH)
            return true;
    return false;
}

void warn_about_device(const struct attribution *attribution, const struct device_result *device,
                       struct result *result)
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
    if (device->tracing_ns * 10 > device->window_ns)
        result_warn(result, "tracing-cost",
                    "tracing added about %s of the window, mostly to launch time, so untraced the "
                    "gaps and the savings are smaller",
                    format_share(device->tracing_ns, device->window_ns).text);
    if (device->causes[CAUSE_UNKNOWN] * 10 > device->idle_ns)
        result_warn(
            result, "unknown-time",
            "some idle time is unknown, because the trace lacks the calls that launched the work; "
            "that is usual where a recording starts in mid-run, and --from leaves it out");
    if (device->causes[CAUSE_QUEUED] * 10 > device->window_ns)
        result_warn(result, "queued-time",
                    "work sat queued on an idle GPU; it may have waited for another device, or a "
                    "process that was not traced may be using this one (see nvidia-smi)");
    if (device->causes[CAUSE_LOADING] * 10 > device->idle_ns &&
        attribution->timeline->host->guessed_loading)
        result_warn(result, "guessed-loading",
                    "this trace has no records of lazy loading, so a kernel's slow first launch is "
                    "taken for it");
    if (device->operations == 0)
        result_warn(result, "empty-window", "no GPU work lies in the chosen window");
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
        struct failure_row row = {
            .key = {device_of[call_process(trace, call)], call->api, call->status, call->site,
                    range_index_at(&host->ranges, call->thread, call->start).own}};
        TABLE_ROW(&rows, &row.key)->count++;
    }
    for (const struct failure_row *row = rows.items;
         row && row < rows.items + rows.count && row < rows.items + MOST; row++) {
        const char *api = trace_api_name(trace, row->key.api),
                   *error = call_status_name(row->key.status);
        *ARRAY_PUSH(&result->failures) = (struct failure_result){
            row->key.device,
            names_keep(&result->names, api),
            error ? error : names_format(&result->names, "error %u", row->key.status),
            row->key.status,
            row->count,
            place_of(host, row->key.site, (struct enclosing){.own = row->key.range},
                     &result->names)};
    }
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
        return "the program ended before any of it finished";
    if (!trace->facts.complete)
        return "the recording is incomplete";
    if (trace->calls.count)
        return "the program called CUDA but launched nothing while it was recorded";
    if (trace->facts.features & TRACE_NO_STATUS)
        return "the profiler recorded only the CPU, or the program ran there; add "
               "ProfilerActivity.CUDA";
    return "the program never used CUDA, or CUDA was not traced; check the command, and 'gpugap "
           "doctor'";
}

void warn_about_trace(struct host_index *host, const int64_t *device_of, struct result *result)
{
    const struct trace *trace = host->trace;
    list_failures(host, device_of, result);
    ARRAY_EACH (note, &trace->notes)
        if (strcmp(trace_name(trace, note->code), "cupti") != 0)
            result_warn(result, trace_name(trace, note->code), "%s",
                        trace_name(trace, note->message));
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
    if (trace->facts.exit_signal)
        result_warn(result, "program-failed", "the program was ended by signal %d (%s)",
                    trace->facts.exit_signal, strsignal(trace->facts.exit_signal));
    else if (trace->facts.exit_status > 0)
        result_warn(result, "program-failed", "the program exited with status %d",
                    trace->facts.exit_status);
    if (has_whole_graphs(trace))
        result_warn(result, "whole-graphs",
                    "each graph launch counts as one operation, so gaps inside graphs are hidden; "
                    "to see them, at a higher cost, record with --graph-nodes (nsys: "
                    "--cuda-graph-trace=node)");
}
