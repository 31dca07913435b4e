#include "iterations.h"

#include "period.h"
#include "src/base/sort.h"

enum {
    /* A loop's range holds this much of the work between its first and last instances. With other
     * processes on the device, their work falls between this one's instances. */
    HELD_PERCENT = 90,
    HELD_PERCENT_IF_SHARED = 50,
    FEWEST_STEPS = 8,    /* a range with fewer instances may be an epoch */
    MOST_WARM_UPS = 8,   /* later slow iterations are the loop's own */
    WARM_UP_FACTOR = 4,  /* how many times the median a slow one takes */
    FEWEST_TO_SPARE = 5, /* with this many iterations, averages can do without the first */
};

/* Where an iteration starts on each side. One more holds where the last one ends. */
struct bound {
    int64_t host, device;
};

struct candidate {
    ARRAY(struct bound) bounds;
    uint32_t range;
    size_t operations;
    bool launches, computes; /* a sequence has calls behind it; it has more than copies */
};

static void candidate_deinit(struct candidate *candidate)
{
    array_deinit(&candidate->bounds);
}

/* The first position in launch order whose launch began at or after `time`. */
static size_t launched_from(const struct timeline *timeline, size_t low, int64_t time)
{
    size_t high = low;
    for (size_t step = 1; high < timeline->count &&
                          timeline_launch_time(timeline, timeline_launched(timeline, high)) < time;
         step *= 2) {
        low = high + 1;
        high = high + step < timeline->count ? high + step : timeline->count;
    }
    SKIP_WHILE(low, high, timeline_launch_time(timeline, timeline_launched(timeline, at)) < time);
    return low;
}

/* The instances of one label on one thread. */
struct series {
    struct {
        uint32_t thread, label;
    } key;
    size_t instances, operations;
    size_t first_position, end_position;
    int64_t end, inside_time;
    bool numbered;
};

static bool is_instance(const struct timeline *timeline, const struct range *range)
{
    return timeline->uses_device[timeline->trace->threads.items[range->thread].process] &&
           !timeline->host->ranges.is_library_domain[range->domain] && range->name &&
           intervals_touch(&timeline->window, range->start, range->end);
}

static bool is_loop(const struct series *series, const struct timeline *timeline)
{
    size_t spanned = series->end_position - series->first_position;
    return series->instances >= (series->numbered ? 2u : 3u) &&
           series->operations >= series->instances &&
           series->operations * 100 >=
               spanned * (timeline->process_count > 1 ? HELD_PERCENT_IF_SHARED : HELD_PERCENT);
}

/*
 * Steps are preferred to the epochs that hold them, but not to layers that miss some of their work.
 */
static bool is_better(const struct series *a, const struct series *b,
                      const struct range_index *ranges)
{
    if (a->numbered != b->numbered)
        return a->numbered;
    if (a->operations != b->operations)
        return a->operations > b->operations;
    if (a->instances != b->instances &&
        (a->instances < FEWEST_STEPS || b->instances < FEWEST_STEPS))
        return a->instances > b->instances;
    if (a->inside_time != b->inside_time)
        return a->inside_time > b->inside_time;
    return strcmp(range_label(ranges, a->key.label), range_label(ranges, b->key.label)) < 0;
}

static bool choose_series(const struct timeline *timeline, struct series *best)
{
    const struct trace *trace = timeline->trace;
    const struct range_index *ranges = &timeline->host->ranges;
    CLEANUP(table_deinit) TABLE(struct series) all = {0};
    ARRAY_EACH (range, &trace->ranges) {
        if (!is_instance(timeline, range))
            continue;
        const uint32_t key[] = {range->thread, ranges->label_of[range->name]};
        struct series *series = TABLE_ROW(&all, &key);
        if (series->instances && range->start < series->end)
            continue;
        size_t first = launched_from(timeline, series->end_position, range->start);
        if (series->instances++ == 0) {
            series->first_position = first;
            series->numbered = starts_with(trace_name(trace, range->name), "ProfilerStep#");
        }
        series->end_position = launched_from(timeline, first, range->end);
        series->operations += series->end_position - first;
        series->inside_time += range->end - range->start;
        series->end = range->end;
    }
    bool found = false;
    ARRAY_EACH (series, &all)
        if (is_loop(series, timeline) && (!found || is_better(series, best, ranges))) {
            *best = *series;
            found = true;
        }
    return found;
}

static void from_ranges(const struct timeline *timeline, struct candidate *candidate)
{
    struct series series = {0};
    if (!choose_series(timeline, &series))
        return;
    const struct trace *trace = timeline->trace;
    const struct thread *thread = &trace->threads.items[series.key.thread];
    int64_t host_end = INT64_MIN, work_end = INT64_MIN;
    size_t position = series.first_position;
    for (const struct range *range = &trace->ranges.items[thread->first_range];
         range < trace->ranges.items + thread->end_range; range++) {
        if (timeline->host->ranges.label_of[range->name] != series.key.label ||
            range->start < host_end || !is_instance(timeline, range))
            continue;
        *ARRAY_PUSH(&candidate->bounds) =
            (struct bound){range->start, max64(range->start, work_end)};
        host_end = range->end;
        for (size_t end = launched_from(timeline, position, host_end); position < end; position++)
            work_end = max64(work_end, timeline_launched(timeline, position)->end);
    }
    *ARRAY_PUSH(&candidate->bounds) = (struct bound){host_end, max64(host_end, work_end)};
    candidate->range = series.key.label;
    candidate->operations = series.end_position - series.first_position;
}

static void from_sequence(const struct timeline *timeline, struct candidate *candidate)
{
    OWNED uint32_t *tokens = reallocate(NULL, timeline->count, sizeof *tokens);
    size_t count = 0;
    for (size_t position = 0; position < timeline->count; position++)
        if (timeline_in_window(timeline, timeline_launched(timeline, position)))
            tokens[count++] = timeline_launched(timeline, position)->type;
    struct repeats repeats = {0};
    period_find(tokens, count, timeline->trace->types.count, &repeats);

    int64_t work_end = INT64_MIN, launch = 0;
    size_t next = 0, token = 0;
    for (size_t position = 0; position < timeline->count && next < repeats.bounds.count &&
                              token < *ARRAY_LAST(&repeats.bounds);
         position++) {
        const struct operation *operation = timeline_launched(timeline, position);
        if (!timeline_in_window(timeline, operation))
            continue;
        launch = timeline_launch_time(timeline, operation);
        if (token++ == repeats.bounds.items[next]) {
            int64_t earlier = next++ ? ARRAY_LAST(&candidate->bounds)->device : INT64_MIN;
            *ARRAY_PUSH(&candidate->bounds) =
                (struct bound){launch, max64(earlier, operation->start)};
        }
        work_end = max64(work_end, operation->end);
        candidate->launches |= next && operation->launch != NONE;
        candidate->computes |= next && operation_type(timeline->trace, operation)->kind != OP_COPY;
    }
    if (repeats.bounds.count) {
        *ARRAY_PUSH(&candidate->bounds) = (struct bound){launch, work_end};
        candidate->operations = *ARRAY_LAST(&repeats.bounds) - repeats.bounds.items[0];
    }
    array_deinit(&repeats.bounds);
}

static int64_t duration_of(const struct timeline *timeline, const struct bound *bound)
{
    return intervals_overlap(&timeline->window, bound[0].device, bound[1].device);
}

static void measure(struct iterations *iterations, const struct timeline *timeline,
                    const struct bound *bounds, size_t count)
{
    OWNED int64_t *durations = reallocate(NULL, count, sizeof *durations);
    for (size_t i = 0; i < count; i++)
        durations[i] = duration_of(timeline, &bounds[i]);
    iterations->median = select_percentile(durations, count, 50);
    iterations->p99 = select_percentile(durations, count, 99);
    iterations->worst = select_percentile(durations, count, 100);
}

/* The first few passes through a loop load kernels and fill caches. That is start-up. */
static size_t count_warm_up(const struct timeline *timeline, const struct bound *bounds,
                            size_t count, int64_t median)
{
    size_t warm_up = 0;
    for (size_t i = 0; i < MOST_WARM_UPS && i <= count / 4 && count - i > 3; i++)
        if (duration_of(timeline, &bounds[i]) > WARM_UP_FACTOR * median + MILLISECOND)
            warm_up = i + 1;
    return warm_up;
}

static bool covers_enough(const struct timeline *timeline, const struct candidate *candidate,
                          bool chosen)
{
    if (candidate->bounds.count < 3)
        return false;
    int64_t start = candidate->bounds.items[0].device, end = ARRAY_LAST(&candidate->bounds)->device;
    if (!candidate->range && !candidate->launches)
        return false;
    /* A run of copies alone is most often a model or a table being uploaded at start-up. */
    if (!candidate->range && (chosen || !candidate->computes))
        return intervals_overlap(&timeline->window, start, end) * 2 >=
               intervals_length(&timeline->window);
    struct busy_totals all = timeline_totals(timeline, &timeline->window);
    struct busy_cursor cursor = {0};
    int64_t busy_before = timeline_busy_before(timeline, &cursor, start);
    return (int64_t)candidate->operations * 4 >= all.operations ||
           (timeline_busy_before(timeline, &cursor, end) - busy_before) * 2 >= all.busy;
}

/* A sequence's last calls come after its last launch, and before the next one. */
static int64_t next_launch(const struct timeline *timeline, struct bound last)
{
    size_t position = launched_from(timeline, 0, last.host + 1);
    return position == timeline->count
               ? last.device
               : min64(last.device,
                       timeline_launch_time(timeline, timeline_launched(timeline, position)));
}

void iterations_find(struct iterations *iterations, const struct timeline *timeline, bool chosen)
{
    *iterations = (struct iterations){0};
    CLEANUP(candidate_deinit) struct candidate candidate = {0};
    from_ranges(timeline, &candidate);
    if (!covers_enough(timeline, &candidate, chosen)) {
        candidate_deinit(&candidate);
        candidate = (struct candidate){0};
        from_sequence(timeline, &candidate);
        if (!covers_enough(timeline, &candidate, chosen))
            return;
    }
    const struct bound *bounds = candidate.bounds.items;
    size_t count = candidate.bounds.count - 1;
    iterations->operations = (int64_t)((candidate.operations + count / 2) / count);
    measure(iterations, timeline, bounds, count);
    size_t warm_up = count_warm_up(timeline, bounds, count, iterations->median);
    bounds += warm_up;
    count -= warm_up;
    if (warm_up)
        measure(iterations, timeline, bounds, count);

    iterations->count = count;
    iterations->range = candidate.range;
    iterations->on_host =
        (struct interval){bounds[0].host, candidate.range ? bounds[count].host
                                                          : next_launch(timeline, bounds[count])};
    ARRAY_EACH (interval, &timeline->window.list)
        intervals_add(&iterations->steady, interval->start, interval->end);
    intervals_clip(&iterations->steady, bounds[0].device, bounds[count].device);
    /* A sequence's last repeat ends with its GPU work, so the rest of that cycle is unknown. */
    size_t first = count >= FEWEST_TO_SPARE, end = candidate.range ? count : count - 1;
    iterations->measured = end - first;
    iterations->measured_on_host = (struct interval){bounds[first].host, bounds[end].host};
    iterations->measured_on_device = (struct interval){bounds[first].device, bounds[end].device};
}

void iterations_deinit(struct iterations *iterations)
{
    intervals_deinit(&iterations->steady);
}
