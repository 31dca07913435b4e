#include "summary.h"

#include "analyzers/attribution/places.h"

/* More operations without times were not just unfinished at exit. */
enum { MOST_IN_FLIGHT = 2048 };

static struct process_times time_process(const struct trace *trace, struct interval judged)
{
    struct interval life = {INT64_MAX, INT64_MIN};
    int64_t cuda_start = judged.start;
    ARRAY_EACH (extent, &trace->extents)
        if (extent->kind == EXTENT_COMMAND)
            life =
                (struct interval){min64(life.start, extent->start), max64(life.end, extent->end)};
        else if (extent->kind == EXTENT_CUDA)
            cuda_start = min64(cuda_start, extent->start);
    /* Of a run that was cut short, nothing tells when the work ended. */
    if (life.start > cuda_start || judged.start >= judged.end || trace_find_note(trace, "limited"))
        return (struct process_times){0};
    life.end = max64(life.end, judged.end);
    return (struct process_times){life.end - life.start, cuda_start - life.start,
                                  judged.start - life.start, life.end - judged.end};
}

static void warn_of_unjudged_time(const struct trace *trace, struct interval judged,
                                  struct result *result)
{
    ARRAY_EACH (plan, &trace->extents)
        if (plan->kind == EXTENT_PLANNED && judged.start < judged.end &&
            strcmp(result->trace.window_choice.kind, "recorded") == 0 &&
            judged.end - judged.start < (plan->end - plan->start) / 10 * 9)
            result_warn(result, "short-window",
                        "a process used CUDA in only %s of the %s to record, and the rest is not "
                        "judged; --delay leaves out the time before CUDA starts",
                        format_time(judged.end - judged.start).text,
                        format_time(plan->end - plan->start).text);
}

void summarise_trace(const struct trace *trace, const struct window_options *window,
                     struct interval judged, struct result *result)
{
    TEXT(description);
    window_describe(&description, trace, window);
    result->trace = (struct trace_summary){
        .source = names_keep(&result->names, trace_name(trace, trace->facts.source)),
        .window = names_keep(&result->names, description.data),
        .command = names_keep(&result->names, trace_name(trace, trace->facts.command)),
        .process = time_process(trace, judged),
        .complete = trace->facts.complete && trace->untimed_operations.count <= MOST_IN_FLIGHT,
        .keeps_arguments = trace->facts.features & TRACE_KEEPS_ARGUMENTS,
        .exit_status = trace->facts.exit_status,
        .window_choice = window_choice_of(trace, window, &result->names)};
    ARRAY_EACH (loss, &trace->losses)
        result->trace.lost_records += loss->count;
    warn_of_unjudged_time(trace, judged, result);
}

void summarise_requests(const struct host_index *host, const struct requests *requests,
                        struct device_result *device, struct names *names)
{
    const struct trace *trace = host->trace;
    struct stack_facts held = requests->hold.length ? host->samples.stacks[requests->hold.stack]
                                                    : (struct stack_facts){0};
    /* An event loop's stack does not show the await. */
    uint32_t own = held.purpose == PURPOSE_EVENT_LOOP ? 0 : held.own;
    device->requests = (struct request_summary){
        intervals_length(&requests->awaited), requests->is_guess, requests->hold.length,
        place_in_frame(trace, own, trace->frames.items[own].line, names)};
    int64_t start = INT64_MIN;
    ARRAY_EACH (phase, &device->phases) {
        int64_t end =
            phase == ARRAY_LAST(&device->phases) ? INT64_MAX : trace->facts.origin + phase->end_ns;
        phase->request_ns = intervals_overlap(&requests->awaited, start, end);
        start = end;
    }
}

static void add_source(struct result *result, struct source_line line, const void *context)
{
    const struct trace *trace = context;
    ARRAY_EACH (known, &result->sources)
        if (strcmp(known->file, line.file) == 0)
            return;
    ARRAY_EACH (source, &trace->source_files)
        if (line.file[0] && strcmp(trace_name(trace, source->file), line.file) == 0)
            *ARRAY_PUSH(&result->sources) = (struct source_result){line.file, source->hash};
}

void summarise_sources(const struct trace *trace, struct result *result)
{
    if (trace->source_files.count)
        result_each_line(result, add_source, trace);
}
