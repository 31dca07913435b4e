#include "step_option.h"

#include <fnmatch.h>

#include "code_loops.h"

static bool is_named(const char *what, const char *name)
{
    return strcmp(what, name) == 0 || fnmatch(what, name, 0) == 0;
}

static bool *if_any(bool *matches, size_t count)
{
    if (memchr(matches, true, count))
        return matches;
    release(matches);
    return NULL;
}

/* By type. A kernel answers to its full name, its short one, and that without its template. */
static bool *match_kernels(const struct trace *trace, const char *what)
{
    bool *matches = allocate(trace->types.count, sizeof *matches);
    for (uint32_t type = 0; type < trace->types.count; type++) {
        TEXT(name);
        operation_type_describe(&name, trace, type);
        OWNED char *function = format_string("%.*s", (int)strcspn(name.data, "<"), name.data);
        matches[type] = is_named(what, name.data) || is_named(what, function) ||
                        strcmp(what, trace_name(trace, trace->types.items[type].name)) == 0;
    }
    return if_any(matches, trace->types.count);
}

static bool is_line(const struct trace *trace, const char *what, uint32_t file, uint32_t line)
{
    const char *colon = strrchr(what, ':');
    if (!file || !colon || strtoul(colon + 1, NULL, 10) != line)
        return false;
    OWNED char *place = format_string("/%s:%u", trace_name(trace, file), line);
    OWNED char *ending = format_string("%s%s", what[0] == '/' ? "" : "/", what);
    return ends_with(place, ending);
}

struct error *step_option_init(struct step_option *option, const struct host_index *host,
                               const char *name)
{
    const struct trace *trace = host->trace;
    bool *frames = allocate(trace->frames.count, sizeof *frames),
         *sites = allocate(trace->sites.count, sizeof *sites);
    ARRAY_EACH (frame, &trace->frames)
        frames[frame - trace->frames.items] = is_line(trace, name, frame->file, frame->line);
    ARRAY_EACH (site, &trace->sites)
        sites[site - trace->sites.items] = is_line(trace, name, site->file, site->line);
    bool *heads = allocate(trace->code_blocks.count, sizeof *heads);
    ARRAY_EACH (block, &trace->code_blocks)
        heads[block - trace->code_blocks.items] =
            (block->kind == CODE_LOOP || block->kind == CODE_EPOCH_LOOP) &&
            is_line(trace, name, block->file, block->first_line);
    *option = (struct step_option){name,
                                   false,
                                   match_kernels(trace, name),
                                   if_any(frames, trace->frames.count),
                                   if_any(sites, trace->sites.count),
                                   if_any(heads, trace->code_blocks.count)};
    CLEANUP(range_matcher_deinit)
    struct range_matcher matcher = range_matcher_for(&host->ranges, name);
    ARRAY_EACH (range, &trace->ranges)
        option->is_range = option->is_range || range_matches(&matcher, range);
    return option->is_range || option->kernels || option->frames || option->sites || option->heads
               ? NULL
               : error_create("--step: '%s' is no range, kernel or FILE:LINE of this trace; name "
                              "one that its report lists. A line must be on a recorded stack",
                              name);
}

void step_option_deinit(struct step_option *option)
{
    release(option->kernels);
    release(option->frames);
    release(option->sites);
    release(option->heads);
}

struct error *step_option_refuse_line(const struct step_option *option)
{
    return option->is_range || option->kernels
               ? NULL
               : error_create("--step: the stacks do not show each pass of %s; name a line that "
                              "'gpugap report --explain' lists, or a kernel that runs once a step",
                              option->name);
}

/* A range that is named may lie on the thread of another device, if this one's have none. */
static void find_range(const struct timeline *timeline, const char *name, struct loop *loop)
{
    struct region whole = {0, timeline->count};
    loop_from_ranges(timeline, &timeline->threads, whole, name, loop);
    if (loop_steps(loop))
        return;
    CLEANUP(array_deinit) struct row_list all = {0};
    device_index_all_threads(&timeline->host->users, timeline->device, &all);
    loop_from_ranges(timeline, &all, whole, name, loop);
}

static void mark_kernels(const struct launches *launches, const bool *kernels,
                         struct repeats *marks)
{
    const struct timeline *timeline = launches->timeline;
    const uint32_t *positions = launches->positions.items;
    for (uint32_t at = 0; at < launches->tokens.count; at++)
        for (size_t position = positions[at]; position < positions[at + 1]; position++) {
            const struct operation *operation = timeline_launched(timeline, position);
            if (kernels[operation->type] && timeline_in_window(timeline, operation)) {
                *ARRAY_PUSH(&marks->bounds) = at;
                break;
            }
        }
}

/* A line of a function that it calls may hold a loop. A site with no stack shows none. */
static bool is_direct(const struct step_option *option, const struct trace *trace, uint32_t site)
{
    uint32_t at = trace->sites.items[site].stack;
    while (at && !trace->frames.items[at].line)
        at = trace->frames.items[at].caller;
    return at ? option->frames && option->frames[at] : option->sites && option->sites[site];
}

/* The calls that the line itself makes are one pass, until other code launches something. */
static void mark_calls(const struct step_option *option, const struct launches *launches,
                       struct repeats *marks)
{
    const struct trace *trace = launches->timeline->trace;
    uint32_t reached = 0;
    EACH_THREAD (thread, trace, &launches->timeline->threads)
        for (uint32_t i = thread->first_call; i < thread->end_call; i++) {
            const struct call *call = &trace->calls.items[i];
            if (!call->site || call_kind_of(trace, call).class == CALL_LAUNCH ||
                !is_direct(option, trace, call->site))
                continue;
            uint32_t before = launches_before(launches, call->start);
            if (before > reached)
                *ARRAY_PUSH(&marks->bounds) = before - 1;
            reached = (uint32_t)max64(reached, launches_before(launches, call->end));
        }
}

/* Whether each of a line's few visits was seen, as when each saves a checkpoint. */
static bool calls_evenly(const struct stack_tree *tree, uint32_t line)
{
    size_t visits = stack_tree_node(tree, line)->visits.count;
    ARRAY_EACH (call, &tree->nodes)
        if (call->key.kind == NODE_CALL && call->witness && call->visits.count % visits == 0 &&
            stack_tree_branch(tree, line, (uint32_t)(call - tree->nodes.items)) != NONE)
            return true;
    return false;
}

/* With the source, all that lies under the line and in no further loop is passed as often. */
static void count_line(const struct code_loops *loops, uint32_t line, struct code_loop *passes)
{
    const struct stack_tree *tree = &loops->tree;
    const struct node *own = stack_tree_node(tree, line);
    uint32_t around = own->key.kind == NODE_LOOP ? line : own->loop;
    *passes = (struct code_loop){line, around};
    ARRAY_EACH (loop, &loops->all)
        ARRAY_EACH (probe, &loop->probes) {
            const struct node *node = stack_tree_node(tree, probe->node);
            bool is_like =
                around ? node->loop == around && stack_tree_branch(tree, line, probe->node) != NONE
                       : node->key.parent == line && node->key.kind == NODE_OWN_WORK;
            if ((probe->node == line && around != line) || is_like)
                *ARRAY_PUSH(&passes->probes) = *probe;
        }
    if (!passes->probes.count && calls_evenly(tree, line))
        ARRAY_PUSH(&passes->probes)->node = line;
    code_loop_count(loops, passes);
    /* What lies under the line stands in for it only if it cannot be counted itself. */
    ARRAY_EACH (probe, &passes->probes)
        if (probe->node == line) {
            struct probe own_passes = *probe;
            *probe = passes->probes.items[0];
            passes->probes.items[0] = own_passes;
        }
}

/* A line that several callers reach is counted for the one that passes it most often. */
static void mark_line(const struct step_option *option, const struct code_loops *loops,
                      struct repeats *marks, struct loop_label *label)
{
    enum { MOST_CALLERS = 16 };
    CLEANUP(array_deinit) struct repeats calls = {0};
    size_t callers = 0;
    for (uint32_t line = 0; line < loops->tree.nodes.count; line++) {
        const struct node *node = stack_tree_node(&loops->tree, line);
        bool is_head =
                 node->key.kind == NODE_LOOP && option->heads && option->heads[node->key.what[0]],
             is_it = node->key.kind == NODE_LINE && option->frames && option->frames[node->frame];
        if (!(is_head || is_it) || ++callers > MOST_CALLERS)
            continue;
        CLEANUP(code_loop_deinit) struct code_loop passes;
        count_line(loops, line, &passes);
        *label = is_head ? stack_tree_label(&loops->tree, line)
                         : (struct loop_label){.frame = node->frame, .line = node->key.what[0]};
        if (code_loop_passes(&passes) > marks->bounds.count) {
            struct repeats fewer = *marks;
            *marks = passes.probes.items->marks;
            passes.probes.items->marks = fewer;
        }
    }
    mark_calls(option, &loops->launches, &calls);
    if (calls.bounds.count > 2 && calls.bounds.count > 2 * marks->bounds.count) {
        struct repeats fewer = *marks;
        *marks = calls;
        calls = fewer;
    }
}

void step_option_find(const struct step_option *option, const struct timeline *timeline,
                      struct loop *loop)
{
    if (option->is_range)
        find_range(timeline, option->name, loop);
    if (!loop_steps(loop)) {
        CLEANUP(code_loops_deinit) struct code_loops loops;
        CLEANUP(array_deinit) struct repeats marks = {0};
        code_loops_init(&loops, timeline);
        if (option->kernels)
            mark_kernels(&loops.launches, option->kernels, &marks);
        else
            mark_line(option, &loops, &marks, &loop->label);
        launches_mark_loop(&loops.launches, &marks,
                           (struct stretch){0, (uint32_t)loops.launches.tokens.count}, 0, loop);
    }
    loop->label.basis = STEPS_BY_OPTION;
    loop->is_certain = true;
}
