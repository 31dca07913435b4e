/* A loop whose steps are the instances of a range. */
#include "loop.h"

enum {
    /* A loop's range holds this much of the work between its first and last instances. With other
     * processes on the device, their work falls between this one's instances. */
    HELD_PERCENT = 90,
    HELD_PERCENT_IF_SHARED = 50,
    FEWEST_INSTANCES = 3,
    FEWEST_STEPS = 8, /* a range with fewer instances may be an epoch */
};

/* The instances of one label on one thread. */
struct series {
    struct {
        uint32_t thread, label;
    } key;
    size_t instances, operations;
    size_t first_position, end_position;
    int64_t end, inside_time;
    bool is_certain;
};

struct search {
    const struct timeline *timeline;
    const struct range_index *ranges;
    struct interval on_host; /* instances lie within it */
    struct range_matcher wanted;
    size_t fewest_certain; /* instances of a range that a profiler or the user marked */
    size_t last_first;     /* the position at which the last new series began */
};

/* The label that the range is an instance of, or 0. */
static uint32_t label_of(struct search *search, const struct range *range)
{
    const struct timeline *timeline = search->timeline;
    const struct range_index *ranges = search->ranges;
    if (range->start < search->on_host.start || range->end > search->on_host.end ||
        !(search->wanted.pattern ? range_matches(&search->wanted, range)
                                 : !ranges->is_library_domain[range->domain]))
        return 0;
    /* The host may leave a step before the GPU starts on it. */
    if (!intervals_touch(&timeline->window, range->start, range->end)) {
        size_t first = ranges->step_of[range->name]
                           ? timeline_launched_from(timeline, 0, range->start)
                           : timeline->count;
        const struct operation *work =
            first < timeline->count ? timeline_launched(timeline, first) : NULL;
        if (!work || timeline_launch_time(timeline, work) >= range->end ||
            !timeline_in_window(timeline, work))
            return 0;
    }
    return search->wanted.pattern         ? 1
           : ranges->step_of[range->name] ? ranges->step_of[range->name]
                                          : ranges->label_of[range->name];
}

static bool is_loop(const struct series *series, const struct search *search)
{
    const struct timeline *timeline = search->timeline;
    if (series->is_certain)
        return series->operations > 0 && series->instances >= search->fewest_certain;
    size_t spanned = series->end_position - series->first_position;
    return series->instances >= FEWEST_INSTANCES && series->operations >= series->instances &&
           series->operations * 100 >=
               spanned * (timeline_is_shared(timeline) ? HELD_PERCENT_IF_SHARED : HELD_PERCENT);
}

/*
 * Steps are preferred to the epochs that hold them, but not to layers that miss some of their work.
 */
static bool is_better(const struct series *a, const struct series *b,
                      const struct range_index *ranges)
{
    if (a->is_certain != b->is_certain)
        return a->is_certain;
    if (a->is_certain && (a->instances == 1) != (b->instances == 1))
        return b->instances == 1;
    if (a->operations != b->operations)
        return a->operations > b->operations;
    if (a->instances != b->instances &&
        (a->instances < FEWEST_STEPS || b->instances < FEWEST_STEPS))
        return a->instances > b->instances;
    if (a->inside_time != b->inside_time)
        return a->inside_time > b->inside_time;
    return strcmp(range_label(ranges, a->key.label), range_label(ranges, b->key.label)) < 0;
}

struct all_series {
    TABLE(struct series) all;
};

static int64_t launch_time_at(const struct timeline *timeline, size_t position)
{
    return timeline_launch_time(timeline, timeline_launched(timeline, position));
}

/* With a thread or a name for each request, each new series begins just after the last one. */
static void begin_series(struct search *search, struct series *series, const struct range *range)
{
    size_t near = search->last_first;
    if (near && launch_time_at(search->timeline, near - 1) >= range->start)
        near = 0;
    search->last_first = timeline_launched_from(search->timeline, near, range->start);
    series->first_position = series->end_position = search->last_first;
    series->is_certain = search->wanted.pattern || search->ranges->step_of[range->name];
}

static void count_instances(struct search *search, const struct thread *thread,
                            struct all_series *series_list)
{
    const struct timeline *timeline = search->timeline;
    for (uint32_t i = thread->first_range; i < thread->end_range; i++) {
        const struct range *range = &timeline->trace->ranges.items[i];
        const uint32_t key[] = {range->thread, label_of(search, range)};
        if (!key[1])
            continue;
        struct series *series = TABLE_ROW(&series_list->all, &key);
        if (series->instances && range->start < series->end)
            continue;
        if (series->instances++ == 0)
            begin_series(search, series, range);
        size_t first = timeline_launched_from(timeline, series->end_position, range->start);
        series->end_position = timeline_launched_from(timeline, first, range->end);
        series->operations += series->end_position - first;
        series->inside_time += range->end - range->start;
        series->end = range->end;
    }
}

static bool choose_series(struct search *search, const struct row_list *threads,
                          struct series *best)
{
    const struct timeline *timeline = search->timeline;
    CLEANUP(table_deinit) struct all_series series_list = {0};
    EACH_THREAD (thread, timeline->trace, threads)
        count_instances(search, thread, &series_list);
    bool found = false;
    ARRAY_EACH (series, &series_list.all)
        if (is_loop(series, search) && (!found || is_better(series, best, search->ranges))) {
            *best = *series;
            found = true;
        }
    return found;
}

static void find_loop(const struct timeline *timeline, const struct row_list *threads,
                      struct region region, const char *wanted, size_t fewest_certain,
                      struct loop *loop)
{
    const struct trace *trace = timeline->trace;
    const struct range_index *ranges = &timeline->host->ranges;
    CLEANUP(range_matcher_deinit) struct range_matcher matcher = range_matcher_for(ranges, wanted);
    struct search search = {
        timeline,
        ranges,
        {region.first ? launch_time_at(timeline, region.first - 1) + 1 : INT64_MIN,
         region.end < timeline->count ? launch_time_at(timeline, region.end) : INT64_MAX},
        matcher,
        fewest_certain};
    struct series series = {0};
    if (!choose_series(&search, threads, &series))
        return;
    const struct thread *thread = &trace->threads.items[series.key.thread];
    int64_t host_end = INT64_MIN, work_end = INT64_MIN;
    size_t position = series.first_position;
    for (const struct range *range = &trace->ranges.items[thread->first_range];
         range < trace->ranges.items + thread->end_range; range++) {
        if (range->start < host_end || label_of(&search, range) != series.key.label)
            continue;
        *ARRAY_PUSH(&loop->bounds) =
            (struct bound){range->start, max64(range->start, work_end),
                           timeline_launched_from(timeline, position, range->start)};
        if (!loop->label.range)
            loop->label = (struct loop_label){STEPS_BY_RANGE, wanted ? ranges->label_of[range->name]
                                                                     : series.key.label};
        host_end = range->end;
        for (size_t end = timeline_launched_from(timeline, position, host_end); position < end;
             position++)
            work_end = max64(work_end, timeline_launched(timeline, position)->end);
    }
    *ARRAY_PUSH(&loop->bounds) = (struct bound){host_end, max64(host_end, work_end), position};
    loop->is_certain = series.is_certain;
}

/* The first step's work may queue behind earlier work, whose launch a profiler may have missed. */
static void skip_earlier_work(const struct timeline *timeline, struct bound *first)
{
    if (first[0].position == first[1].position)
        return;
    const struct operation *own = timeline_launched(timeline, first->position);
    for (const struct operation *work = timeline->operations; work->start < own->start; work++)
        if (work->end > timeline_launch_time(timeline, own) &&
            (work->launch == NONE || timeline_launch_time(timeline, work) < first->host))
            first->device = max64(first->device, min64(work->end, own->start));
}

void loop_from_ranges(const struct timeline *timeline, const struct row_list *threads,
                      struct region region, const char *wanted, struct loop *loop)
{
    find_loop(timeline, threads, region, wanted, 1, loop);
    if (!loop_steps(loop))
        return;
    skip_earlier_work(timeline, loop->bounds.items);
    /* A profiler that stops with the loop leaves a last step that has nothing in it. */
    const struct bound *last = ARRAY_LAST(&loop->bounds);
    if (loop_steps(loop) > 1 && last[-1].position == last->position &&
        last[-1].device == last->device)
        loop->bounds.count--;
}

void loop_from_repeated_ranges(const struct timeline *timeline, struct loop *loop)
{
    find_loop(timeline, &timeline->threads, (struct region){0, timeline->count}, NULL, 2, loop);
}
