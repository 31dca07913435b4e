#include "stack_tree.h"

#include "src/base/sort.h"
#include "src/trace/stacks.h"

struct builder {
    struct stack_tree *tree;
    uint32_t *line_of;    /* by frame: its innermost line's node + 1, or 0 if not yet asked */
    uint32_t *blocks;     /* the trace's, by file, and outer ones first */
    ARRAY(uint32_t) path; /* by depth: the nodes of the last stack */
};

static uint32_t add_node(struct stack_tree *tree, struct node_key key, uint32_t frame,
                         uint32_t branches)
{
    size_t known = tree->nodes.count;
    uint32_t number = TABLE_INTERN(&tree->nodes, &key);
    const struct node *parent = stack_tree_node(tree, key.parent);
    bool is_in_loop = parent->key.kind == NODE_LOOP;
    if (number && number == known)
        tree->nodes.items[number] =
            (struct node){key, frame, parent->depth + 1, is_in_loop ? key.parent : parent->loop,
                          branches + (is_in_loop ? 0 : parent->branches)};
    return number;
}

static int outer_blocks_first(const void *left, const void *right, const void *context)
{
    const struct code_block *blocks = context, *a = &blocks[*(const uint32_t *)left],
                            *b = &blocks[*(const uint32_t *)right];
    ORDER_BY(a->file, b->file);
    ORDER_BY(a->first_line, b->first_line);
    ORDER_BY(b->last_line, a->last_line);
    ORDER_BY(b->kind, a->kind);
    return 0;
}

/* Adds the frame's function, the loops around its line, and that line. */
static uint32_t add_frame(struct builder *builder, uint32_t parent, uint32_t number)
{
    struct stack_tree *tree = builder->tree;
    const struct frame *frame = &tree->trace->frames.items[number];
    const struct code_block *blocks = tree->trace->code_blocks.items;
    size_t next = 0, count = tree->trace->code_blocks.count;
    uint32_t branches = 0;
    parent = add_node(
        tree, (struct node_key){parent, NODE_FUNCTION, {frame->function, frame->file}}, number, 0);
    SKIP_WHILE(next, count, blocks[builder->blocks[at]].file < frame->file);
    for (; next < count && blocks[builder->blocks[next]].file == frame->file; next++) {
        const struct code_block *block = &blocks[builder->blocks[next]];
        if (!code_block_holds(block, frame->line) || block->kind == CODE_CLASS)
            continue;
        if (block->kind != CODE_BRANCH)
            parent = add_node(tree, (struct node_key){parent, NODE_LOOP, {builder->blocks[next]}},
                              number, branches);
        branches = block->kind == CODE_BRANCH ? branches + 1 : 0;
    }
    return add_node(tree, (struct node_key){parent, NODE_LINE, {frame->line}}, number, branches);
}

/* Only some stacks have the frames with no line, or those of libc that lie outside main. */
static uint32_t innermost_line(struct builder *builder, uint32_t innermost)
{
    const struct trace *trace = builder->tree->trace;
    CLEANUP(array_deinit) ARRAY(uint32_t) fresh = {0};
    uint32_t at = innermost;
    for (; at && !builder->line_of[at]; at = trace->frames.items[at].caller)
        *ARRAY_PUSH(&fresh) = at;
    uint32_t line = at ? builder->line_of[at] - 1 : 0;
    while (fresh.count) {
        at = fresh.items[--fresh.count];
        const struct frame *frame = &trace->frames.items[at];
        bool counts = frame->line && stack_tree_node(builder->tree, line)->depth < DEEPEST_STACK &&
                      (line || strcmp(trace_name(trace, frame->package), "system") != 0);
        line = counts ? add_frame(builder, line, at) : line;
        builder->line_of[at] = line + 1;
    }
    return line;
}

static void note_visits(struct builder *builder, int64_t time, uint32_t innermost)
{
    struct node *nodes = builder->tree->nodes.items;
    *ARRAY_PUSH(&builder->tree->seen) = (struct seen_stack){time, innermost};
    size_t known = builder->path.count;
    while (builder->path.count <= nodes[innermost].depth)
        ARRAY_PUSH(&builder->path);
    builder->path.count = nodes[innermost].depth + 1;
    for (uint32_t at = innermost; at; at = nodes[at].key.parent) {
        struct node *node = &nodes[at], *parent = &nodes[node->key.parent];
        if (parent->last_child != at || node->key.kind == NODE_CALL)
            *ARRAY_PUSH(&node->visits) = time;
        parent->last_child = at;
        if (node->depth < known && builder->path.items[node->depth] == at)
            break;
        builder->path.items[node->depth] = at;
    }
}

/* The node for what the stack's innermost line does itself; 0 if it has no line. */
static uint32_t own_work(struct builder *builder, uint32_t stack)
{
    uint32_t line = innermost_line(builder, stack);
    return line ? add_node(builder->tree, (struct node_key){line, NODE_OWN_WORK},
                           stack_tree_node(builder->tree, line)->frame, 0)
                : 0;
}

/* Time spent waiting for a CPU is known only in sum, so its stack says nothing of that moment. */
static void add_sample(struct builder *builder, const struct sample *sample)
{
    uint32_t work = sample->activity == ACTIVITY_CPU ? 0 : own_work(builder, sample->stack);
    if (work)
        note_visits(builder, sample->start, work);
}

static void add_call(struct builder *builder, const struct timeline *timeline, uint32_t index)
{
    const struct trace *trace = timeline->trace;
    const struct call *call = &trace->calls.items[index];
    uint32_t work = call->site ? own_work(builder, trace->sites.items[call->site].stack) : 0;
    if (!work)
        return;
    struct node_key key = {work, NODE_CALL, {call->site, call->api}};
    bool is_launch = call_kind_of(trace, call).class == CALL_LAUNCH;
    if (is_launch) {
        size_t position = timeline_launched_from(timeline, 0, call->start);
        if (position == timeline->count || timeline_launched(timeline, position)->launch != index)
            return;
        key.what[1] = ~operation_identity(trace, timeline_launched(timeline, position));
    }
    uint32_t node = add_node(builder->tree, key, stack_tree_node(builder->tree, work)->frame, 0);
    builder->tree->nodes.items[node].witness = is_launch ? 0 : node;
    note_visits(builder, call->start, node);
}

/* A helper, such as autograd's thread, launches for the thread that waits for it. */
static uint32_t busiest_thread(const struct launches *launches)
{
    struct launcher {
        uint32_t thread, count;
    } busiest = {NONE};
    const struct timeline *timeline = launches->timeline;
    CLEANUP(table_deinit) TABLE(struct launcher) all = {0};
    for (size_t i = 0; i < launches->tokens.count; i++) {
        const struct call *call =
            timeline_launch(timeline, timeline_launched(timeline, launches->positions.items[i]));
        if (!call)
            continue;
        uint32_t thread = host_master_of(timeline->host, call->thread);
        struct launcher *launcher = TABLE_ROW(&all, &thread);
        if (++launcher->count > busiest.count)
            busiest = *launcher;
    }
    return busiest.thread;
}

/* A node has missed no visit if a call under it that has missed none comes as often. */
static void find_witnesses(struct stack_tree *tree)
{
    struct node *nodes = tree->nodes.items;
    for (uint32_t call = 1; call < tree->nodes.count; call++)
        for (uint32_t at = call; nodes[call].witness == call && (at = nodes[at].key.parent);) {
            size_t visits = nodes[at].visits.count, calls = nodes[call].visits.count;
            if (are_about_equal(visits, calls) && calls > nodes[nodes[at].witness].visits.count)
                nodes[at].witness = call;
        }
}

void stack_tree_init(struct stack_tree *tree, const struct launches *launches)
{
    const struct timeline *timeline = launches->timeline;
    const struct trace *trace = timeline->trace;
    *tree = (struct stack_tree){trace};
    add_node(tree, (struct node_key){0, NODE_ROOT}, 0, 0);
    uint32_t number = trace->frames.count > 1 ? busiest_thread(launches) : NONE;
    if (number == NONE)
        return;
    const struct thread *thread = &trace->threads.items[number];
    OWNED uint32_t *line_of = allocate(trace->frames.count, sizeof *line_of);
    OWNED uint32_t *blocks = allocate(trace->code_blocks.count, sizeof *blocks);
    for (uint32_t i = 0; i < trace->code_blocks.count; i++)
        blocks[i] = i;
    sort_items(blocks, trace->code_blocks.count, sizeof *blocks, outer_blocks_first,
               trace->code_blocks.items);
    struct builder builder = {tree, line_of, blocks};
    /* The last pass goes on after its work has ended. */
    size_t later = *ARRAY_LAST(&launches->positions);
    int64_t from = launches_time(launches, 0),
            until = later < timeline->count
                        ? timeline_launch_time(timeline, timeline_launched(timeline, later))
                        : INT64_MAX;
    uint32_t call = trace_call_begun_by(trace, number, from),
             sample = trace_sample_from(trace, number, from);
    for (call = call == NONE ? thread->first_call : call;;) {
        int64_t call_time = call < thread->end_call ? trace->calls.items[call].start : INT64_MAX,
                sample_time =
                    sample < thread->end_sample ? trace->samples.items[sample].start : INT64_MAX;
        if (min64(call_time, sample_time) >= until)
            break;
        if (sample_time < call_time)
            add_sample(&builder, &trace->samples.items[sample++]);
        else
            add_call(&builder, timeline, call++);
    }
    array_deinit(&builder.path);
    find_witnesses(tree);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    ARRAY_EACH (node, &tree->nodes)
        array_deinit(&node->visits);
    table_deinit(&tree->nodes);
    array_deinit(&tree->seen);
}

uint32_t stack_tree_branch(const struct stack_tree *tree, uint32_t parent, uint32_t node)
{
    const struct node *nodes = tree->nodes.items;
    while (nodes[node].depth > nodes[parent].depth + 1)
        node = nodes[node].key.parent;
    return node && nodes[node].key.parent == parent ? node : NONE;
}

size_t stack_tree_seen_before(const struct stack_tree *tree, int64_t time)
{
    size_t count = 0;
    SKIP_WHILE(count, tree->seen.count, tree->seen.items[at].time < time);
    return count;
}
