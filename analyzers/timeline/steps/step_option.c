#include "step_option.h"

#include <fnmatch.h>

#include "src/trace/stacks.h"

static bool is_named(const char *what, const char *name)
{
    return strcmp(what, name) == 0 || fnmatch(what, name, 0) == 0;
}

/* By type. A kernel answers to its full name, its short one, and that without its template. */
static bool *match_kernels(const struct trace *trace, const char *what, bool *any)
{
    bool *matches = allocate(trace->types.count, sizeof *matches);
    for (uint32_t type = 0; type < trace->types.count; type++) {
        TEXT(name);
        operation_type_describe(&name, trace, type);
        OWNED char *function = format_string("%.*s", (int)strcspn(name.data, "<"), name.data);
        *any |= matches[type] = is_named(what, name.data) || is_named(what, function) ||
                                strcmp(what, trace_name(trace, trace->types.items[type].name)) == 0;
    }
    return matches;
}

static bool is_line(const struct trace *trace, const char *what, uint32_t file, uint32_t line)
{
    if (!file)
        return false;
    OWNED char *place = format_string("/%s:%u", trace_name(trace, file), line);
    OWNED char *ending = format_string("%s%s", what[0] == '/' ? "" : "/", what);
    return ends_with(place, ending);
}

/* By site: whether its stack passes through the line. */
static bool *match_sites(const struct trace *trace, const char *what, bool *any)
{
    OWNED bool *is_under = allocate(trace->frames.count, sizeof *is_under);
    for (uint32_t i = 1; i < trace->frames.count; i++) {
        const struct frame *frame = &trace->frames.items[i];
        is_under[i] = is_under[frame->caller] || is_line(trace, what, frame->file, frame->line);
    }
    bool *matches = allocate(trace->sites.count, sizeof *matches);
    for (uint32_t i = 0; i < trace->sites.count; i++) {
        const struct site *site = &trace->sites.items[i];
        *any |= matches[i] = is_under[site->stack] || is_line(trace, what, site->file, site->line);
    }
    return matches;
}

struct error *step_option_check(const struct range_index *ranges, const char *what)
{
    const struct trace *trace = ranges->trace;
    CLEANUP(range_matcher_deinit) struct range_matcher matcher = range_matcher_for(ranges, what);
    bool any = false;
    ARRAY_EACH (range, &trace->ranges)
        any = any || range_matches(&matcher, range);
    free(match_kernels(trace, what, &any));
    free(match_sites(trace, what, &any));
    return any ? NULL
               : error_create("--step: '%s' is no range, kernel or FILE:LINE of this trace; name "
                              "one that its report lists. A line must make a CUDA call that has a "
                              "stack, such as a sync or a copy",
                              what);
}

/*
 * A line may make many calls, which mark one step until a call comes from elsewhere. Most launches
 * have no stack, and so count as elsewhere only `if_unplaced`. Returns the number of marks.
 */
static size_t mark_line(const struct timeline *timeline, const bool *sites, bool if_unplaced,
                        bool *is_marked)
{
    const struct trace *trace = timeline->trace;
    size_t count = 0;
    ARRAY_EACH (thread, &trace->threads) {
        bool was_there = false;
        size_t position = 0;
        for (uint32_t i = thread->first_call;
             i < thread->end_call && timeline->uses_device[thread->process]; i++) {
            const struct call *call = &trace->calls.items[i];
            if (!call->site && !(if_unplaced && call_kind_of(trace, call).class == CALL_LAUNCH))
                continue;
            if (sites[call->site] && !was_there) {
                /* A call that launches nothing goes with the launch before it. */
                position = timeline_launched_from(timeline, position, call->end);
                is_marked[position ? position - 1 : 0] = true;
                count++;
            }
            was_there = sites[call->site];
        }
    }
    return count;
}

void step_option_find(const struct timeline *timeline, const char *what, struct loop *loop)
{
    loop_from_ranges(timeline, (struct region){0, timeline->count}, what, loop);
    if (loop_steps(loop))
        return;
    bool is_kernel = false, is_site = false;
    OWNED bool *kernels = match_kernels(timeline->trace, what, &is_kernel);
    OWNED bool *sites = match_sites(timeline->trace, what, &is_site);
    OWNED bool *is_marked = allocate(timeline->count, sizeof *is_marked);
    for (size_t position = 0; position < timeline->count; position++)
        is_marked[position] = kernels[timeline_launched(timeline, position)->type];
    if (!is_kernel && is_site && mark_line(timeline, sites, false, is_marked) < 2)
        mark_line(timeline, sites, true, is_marked);
    loop_from_marks(timeline, is_marked, loop);
}
