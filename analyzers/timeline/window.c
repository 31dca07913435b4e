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

static void mark_ranges(struct host_index *host, const char *name)
{
    const struct trace *trace = host->trace;
    CLEANUP(range_matcher_deinit)
    struct range_matcher matcher = range_matcher_for(&host->ranges, name);
    ARRAY_EACH (range, &trace->ranges)
        if (range_matches(&matcher, range))
            intervals_add(&host->marked[trace->threads.items[range->thread].process], range->start,
                          range->end);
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

static void mark_profiled(struct host_index *host)
{
    const struct trace *trace = host->trace;
    CLEANUP(array_deinit) ARRAY(struct profiler_call) calls = {0};
    ARRAY_EACH (call, &trace->calls) {
        enum call_class class = call_kind_of(trace, call).class;
        if (class == CALL_PROFILER_START || class == CALL_PROFILER_STOP)
            *ARRAY_PUSH(&calls) = (struct profiler_call){call->start, call_process(trace, call),
                                                         class == CALL_PROFILER_START};
    }
    ARRAY_SORT(&calls, compare_profiler_calls, NULL);
    ARRAY_EACH (call, &calls) {
        bool followed = call != ARRAY_LAST(&calls) && call[1].process == call->process;
        if (call->starts)
            intervals_add(&host->marked[call->process], call->time,
                          followed ? call[1].time : TIME_LIMIT);
    }
}

/* By the range with that name, or without one by the calls that start and stop the profiler. */
static void mark(struct host_index *host, const char *range)
{
    host->marked = allocate(host->trace->processes.count, sizeof *host->marked);
    if (range)
        mark_ranges(host, range);
    else
        mark_profiled(host);
    for (size_t process = 0; process < host->trace->processes.count; process++)
        intervals_normalise(&host->marked[process]);
}

/* A range counts whole, with the work launched in it. Of a profiled stretch only that work does. */
static void choose_marked(struct timeline *timeline, const char *range)
{
    struct host_index *host = timeline->host;
    if (!host->marked)
        mark(host, range);
    CLEANUP(array_deinit) ARRAY(struct interval) parts = {0};
    OWNED size_t *first_part = allocate(timeline->processes->rows.count, sizeof *first_part);
    ARRAY_EACH (process, &timeline->processes->rows) {
        first_part[timeline->process_places[*process]] = parts.count;
        ARRAY_EACH (marked, &host->marked[*process].list)
            *ARRAY_PUSH(&parts) = range ? *marked : (struct interval){INT64_MAX, INT64_MIN};
    }
    for (const struct operation *operation = timeline->operations;
         parts.count && operation < timeline->operations + timeline->count; operation++) {
        uint32_t process = operation_stream(timeline->trace, operation)->process;
        const struct intervals *marked = &host->marked[process];
        int64_t launched = timeline_launch_time(timeline, operation);
        size_t at = intervals_find(marked, launched + 1);
        if (at < marked->list.count && marked->list.items[at].start <= launched) {
            struct interval *part =
                &parts.items[first_part[timeline->process_places[process]] + at];
            *part = (struct interval){range ? part->start : min64(part->start, operation->start),
                                      max64(part->end, operation->end)};
        }
    }
    ARRAY_EACH (part, &parts)
        intervals_add(&timeline->window, part->start, part->end);
}

static int64_t last_end(const struct timeline *timeline)
{
    const struct busy_cursor *checkpoint = ARRAY_LAST(&timeline->checkpoints);
    int64_t end = checkpoint->reach;
    for (size_t i = checkpoint->next; i < timeline->count; i++)
        end = max64(end, timeline->operations[i].end);
    return end;
}

/* What its processes are judged on, and in any case all its work. */
static struct interval recorded_time(const struct timeline *timeline)
{
    struct interval all = {INT64_MAX, INT64_MIN};
    if (timeline->count)
        all = (struct interval){timeline->operations[0].start, last_end(timeline)};
    ARRAY_EACH (extent, &timeline->trace->extents)
        if (extent_is_judged(extent) && timeline_has_extent(timeline, extent))
            all =
                (struct interval){min64(all.start, extent->start),
                                  extent->end < TIME_LIMIT ? max64(all.end, extent->end) : all.end};
    return all;
}

/* A time that the user gives may lie outside the GPU's work, but not outside the trace. */
static void choose_times(struct timeline *timeline, const struct window_options *options)
{
    struct interval called = timeline->host->facts.called, all = recorded_time(timeline);
    if (all.start < TIME_LIMIT)
        intervals_add(&timeline->window,
                      options->from >= 0 ? min64(all.start, called.start) : all.start,
                      options->to >= 0 ? max64(all.end, called.end) : all.end);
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
    if (options->range || (!timed && calls_profiler(timeline->trace)))
        choose_marked(timeline, options->range);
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
    timeline_index_window(timeline);
}

static bool is_default(const struct window_options *options)
{
    return !options->range && options->from < 0 && options->to < 0;
}

struct interval window_room(const struct timeline *timeline, const struct window_options *options)
{
    const struct trace *trace = timeline->trace;
    struct interval window = timeline->window.list.items[0], room = window;
    bool is_fixed = !is_default(options) || options->ignore_gaps_over >= 0 ||
                    timeline->window.list.count > 1 || !trace->facts.complete ||
                    (trace->facts.features & TRACE_IS_PART);
    ARRAY_EACH (extent, &trace->extents)
        is_fixed |= extent_is_judged(extent);
    if (is_fixed)
        return window;
    if (!timeline->host->marked)
        return (struct interval){INT64_MIN, INT64_MAX};
    ARRAY_EACH (process, &timeline->processes->rows)
        ARRAY_EACH (marked, &timeline->host->marked[*process].list)
            if (marked->start < window.end && marked->end > window.start)
                room = (struct interval){min64(room.start, marked->start),
                                         max64(room.end, marked->end)};
    return room;
}

static const struct default_window {
    const char *kind, *words;
} default_windows[] = {{"work", "first to last GPU operation"},
                       {"profiler", "cudaProfilerStart to cudaProfilerStop"},
                       {"recorded", "the recorded time"},
                       {"block", "the block, and the work that it launched"}};

static const struct default_window *default_window_of(const struct trace *trace)
{
    bool is_block = false;
    ARRAY_EACH (extent, &trace->extents)
        is_block |= extent->kind == EXTENT_BLOCK;
    return &default_windows[calls_profiler(trace)   ? 1
                            : trace_is_timed(trace) ? 2
                            : is_block              ? 3
                                                    : 0];
}

struct window_choice window_choice_of(const struct trace *trace,
                                      const struct window_options *options, struct names *names)
{
    return (struct window_choice){options->range ? "range"
                                  : options->from >= 0 || options->to >= 0
                                      ? "times"
                                      : default_window_of(trace)->kind,
                                  names_keep(names, options->range),
                                  names_keep(names, options->step),
                                  options->steady,
                                  options->from,
                                  options->to,
                                  options->ignore_gaps_over};
}

static void add_options(struct text *out, const struct window_options *options)
{
    bool timed = options->from >= 0 || options->to >= 0;
    if (options->range)
        text_format(out, "range %s%s", options->range, timed ? " " : "");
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

void window_describe(struct text *out, const struct trace *trace,
                     const struct window_options *options)
{
    if (is_default(options))
        text_add(out, default_window_of(trace)->words);
    add_options(out, options);
}

bool window_is_as_asked(const struct trace_summary *saved, const struct window_options *options)
{
    struct window_choice asked = {"",
                                  options->range ? options->range : "",
                                  options->step ? options->step : "",
                                  options->steady,
                                  options->from,
                                  options->to,
                                  options->ignore_gaps_over};
    if (strcmp(saved->window_choice.kind, "unknown") != 0)
        return window_options_agree(&saved->window_choice, &asked);
    bool is_same = false;
    for (size_t i = 0; i < COUNT_OF(default_windows); i++) {
        TEXT(words);
        text_add(&words, is_default(options) ? default_windows[i].words : "");
        add_options(&words, options);
        is_same |= strcmp(text_string(&words), saved->window) == 0;
    }
    return is_same;
}
