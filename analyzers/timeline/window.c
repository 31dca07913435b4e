#include "window.h"

#include "src/base/sort.h"

bool window_options_given(const struct window_options *options)
{
    return options->range || options->step || options->steady || options->from >= 0 ||
           options->to >= 0 || options->device >= 0 || options->ignore_gaps_over >= 0;
}

struct label_time {
    const char *label;
    int64_t time;
};

COMPARE(compare_label_times, struct label_time)
{
    ORDER_BY(b->time, a->time);
    return strcmp(a->label, b->label);
}

struct error *window_check_range(const struct range_index *ranges, const char *name)
{
    enum { LISTED = 20 };
    CLEANUP(range_matcher_deinit) struct range_matcher matcher = range_matcher_for(ranges, name);
    CLEANUP(table_deinit) TABLE(struct label_time) labels = {0};
    ARRAY_EACH (range, &ranges->trace->ranges) {
        if (range_matches(&matcher, range))
            return NULL;
        const char *label = range_label(ranges, ranges->label_of[range->name]);
        TABLE_ROW(&labels, &label)->time += range->end - range->start;
    }
    if (labels.count == 0)
        return error_create("no range '%s': the trace has no NVTX ranges or PyTorch annotations; "
                            "use --steady, or --from and --to",
                            name);
    ARRAY_SORT(&labels, compare_label_times, NULL);
    TEXT(list);
    for (size_t i = 0; i < labels.count && i < LISTED; i++)
        text_format(&list, "%s'%.60s'", i ? ", " : "", labels.items[i].label);
    if (labels.count > LISTED)
        text_format(&list, " and %zu shorter ones", labels.count - LISTED);
    return error_create("no range '%s'; the trace has %s", name, list.data);
}

/* By process: stretches of host time, and the extent of the device's work launched in each. */
struct launch_spans {
    size_t process_count;
    struct intervals *host, *work;
};

static struct launch_spans launch_spans_create(const struct trace *trace)
{
    size_t count = trace->processes.count;
    return (struct launch_spans){count, allocate(count, sizeof(struct intervals)),
                                 allocate(count, sizeof(struct intervals))};
}

static void launch_spans_deinit(struct launch_spans *spans)
{
    for (size_t i = 0; i < spans->process_count; i++) {
        intervals_deinit(&spans->host[i]);
        intervals_deinit(&spans->work[i]);
    }
    free(spans->host);
    free(spans->work);
}

static void find_launched_work(const struct timeline *timeline, struct launch_spans *spans)
{
    for (size_t process = 0; process < spans->process_count; process++) {
        intervals_normalise(&spans->host[process]);
        for (size_t i = 0; i < spans->host[process].list.count; i++)
            *ARRAY_PUSH(&spans->work[process].list) = (struct interval){INT64_MAX, INT64_MIN};
    }
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        uint32_t process = operation_stream(timeline->trace, operation)->process;
        const struct intervals *host = &spans->host[process];
        int64_t launched = timeline_launch_time(timeline, operation);
        size_t at = intervals_find(host, launched + 1);
        if (at < host->list.count && host->list.items[at].start <= launched) {
            struct interval *work = &spans->work[process].list.items[at];
            *work = (struct interval){min64(work->start, operation->start),
                                      max64(work->end, operation->end)};
        }
    }
}

static void choose_range(struct timeline *timeline, const char *name)
{
    const struct trace *trace = timeline->trace;
    CLEANUP(range_matcher_deinit)
    struct range_matcher matcher = range_matcher_for(&timeline->host->ranges, name);
    CLEANUP(launch_spans_deinit) struct launch_spans spans = launch_spans_create(trace);
    ARRAY_EACH (range, &trace->ranges) {
        uint32_t process = trace->threads.items[range->thread].process;
        if (timeline->uses_device[process] && range_matches(&matcher, range))
            intervals_add(&spans.host[process], range->start, range->end);
    }
    find_launched_work(timeline, &spans);
    for (size_t process = 0; process < spans.process_count; process++)
        for (size_t i = 0; i < spans.host[process].list.count; i++) {
            struct interval host = spans.host[process].list.items[i];
            intervals_add(&timeline->window, host.start,
                          max64(host.end, spans.work[process].list.items[i].end));
        }
}

struct profiler_call {
    int64_t time;
    uint32_t process;
    bool starts;
};

COMPARE(compare_profiler_calls, struct profiler_call)
{
    ORDER_BY(a->process, b->process);
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->starts, b->starts);
    return 0;
}

static bool calls_profiler(const struct trace *trace)
{
    ARRAY_EACH (api, &trace->apis)
        if (api->kind.class == CALL_PROFILER_START)
            return true;
    return false;
}

static void choose_profiled(struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    CLEANUP(array_deinit) ARRAY(struct profiler_call) calls = {0};
    ARRAY_EACH (call, &trace->calls) {
        enum call_class class = call_kind_of(trace, call).class;
        if (class == CALL_PROFILER_START || class == CALL_PROFILER_STOP)
            *ARRAY_PUSH(&calls) = (struct profiler_call){call->start, call_process(trace, call),
                                                         class == CALL_PROFILER_START};
    }
    ARRAY_SORT(&calls, compare_profiler_calls, NULL);
    CLEANUP(launch_spans_deinit) struct launch_spans spans = launch_spans_create(trace);
    ARRAY_EACH (call, &calls) {
        bool followed = call != ARRAY_LAST(&calls) && call[1].process == call->process;
        if (call->starts)
            intervals_add(&spans.host[call->process], call->time,
                          followed ? call[1].time : TIME_LIMIT);
    }
    find_launched_work(timeline, &spans);
    for (size_t process = 0; process < spans.process_count; process++)
        ARRAY_EACH (work, &spans.work[process].list)
            intervals_add(&timeline->window, work->start, work->end);
}

static int64_t last_end(const struct timeline *timeline)
{
    const struct busy_cursor *checkpoint = ARRAY_LAST(&timeline->checkpoints);
    int64_t end = checkpoint->reach;
    for (size_t i = checkpoint->next; i < timeline->count; i++)
        end = max64(end, timeline->operations[i].end);
    return end;
}

/* A time that the user gives may lie outside the GPU's work, but not outside the trace. */
static void choose_times(struct timeline *timeline, const struct window_options *options)
{
    const struct trace *trace = timeline->trace;
    int64_t start = timeline->operations[0].start, end = last_end(timeline);
    ARRAY_EACH (thread, &trace->threads) {
        if (options->from >= 0 && thread->first_call < thread->end_call)
            start = min64(start, trace->calls.items[thread->first_call].start);
        if (options->to >= 0 && thread->first_call < thread->end_call)
            end = max64(end, trace->calls.items[thread->end_call - 1].end);
    }
    intervals_add(&timeline->window, start, end);
}

static void ignore_long_gaps(struct timeline *timeline, int64_t longest)
{
    CLEANUP(intervals_deinit) struct intervals holes = {0};
    struct idle_stretch stretch;
    for (struct idle_cursor cursor = {0}; timeline_next_idle(timeline, &cursor, &stretch);)
        if (stretch.end - stretch.start > longest)
            intervals_add(&holes, stretch.start, stretch.end);
    intervals_subtract(&timeline->window, &holes);
}

void window_choose(struct timeline *timeline, const struct window_options *options)
{
    bool timed = options->from >= 0 || options->to >= 0;
    if (options->range)
        choose_range(timeline, options->range);
    else if (!timed && calls_profiler(timeline->trace))
        choose_profiled(timeline);
    if (!options->range && timeline->window.list.count == 0)
        choose_times(timeline, options);
    intervals_normalise(&timeline->window);
    int64_t origin = timeline->trace->facts.origin;
    if (timed)
        intervals_clip(&timeline->window, options->from >= 0 ? origin + options->from : INT64_MIN,
                       options->to >= 0 ? origin + options->to : INT64_MAX);
    if (options->holes)
        intervals_subtract(&timeline->window, options->holes);
    if (options->ignore_gaps_over >= 0)
        ignore_long_gaps(timeline, options->ignore_gaps_over);
}

void window_describe(struct text *out, const struct trace *trace,
                     const struct window_options *options)
{
    bool timed = options->from >= 0 || options->to >= 0;
    if (options->range)
        text_format(out, "range %s%s", options->range, timed ? " " : "");
    else if (!timed)
        text_add(out, !trace                  ? ""
                      : calls_profiler(trace) ? "cudaProfilerStart to cudaProfilerStop"
                                              : "first to last GPU operation");
    if (options->from >= 0)
        text_format(out, "from %s%s", format_time(options->from).text, options->to >= 0 ? " " : "");
    if (options->to >= 0)
        text_format(out, "to %s", format_time(options->to).text);
    if (options->step)
        text_format(out, ", steps by %s", options->step);
    if (options->steady)
        text_add(out, ", steady state");
    if (options->ignore_gaps_over >= 0)
        text_format(out, ", less gaps over %s", format_time(options->ignore_gaps_over).text);
}
