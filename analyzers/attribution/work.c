#include "work.h"

#include "places.h"
#include "src/base/cpp_name.h"

enum { MOST_ROWS = 100, LONGEST_FULL_NAME = 300 };

struct group {
    const char *name; /* the key */
    struct work_result row;
    int64_t longest;
    uint32_t longest_type;
    ARRAY(int64_t) durations;
    int64_t voted;             /* the launches up to the last with a stack */
    const struct call *launch; /* one from the line that makes most */
    int64_t most_votes;
};

/* PyTorch calls a module's forward(), so the class around the innermost one is the module. */
static uint32_t layer_of(const struct trace *trace, uint32_t site)
{
    const struct frame *frame = &trace->frames.items[trace->sites.items[site].stack];
    while (frame->caller && strcmp(trace_name(trace, frame->function), "forward") != 0)
        frame = &trace->frames.items[frame->caller];
    struct code_block innermost = {0};
    for (size_t i = 0; frame->caller && i < trace->code_blocks.count; i++) {
        struct code_block block = trace->code_blocks.items[i];
        if (block.kind == CODE_CLASS && block.file == frame->file &&
            code_block_holds(&block, frame->line) && block.first_line > innermost.first_line)
            innermost = block;
    }
    return innermost.name;
}

struct line_votes {
    struct line_key {
        uint32_t group, file, line, via, borrowed;
    } key;
    int64_t launches;
};

struct ballot {
    TABLE(struct line_votes) lines;
};

/* Few launches have a stack, so each that does speaks for those since the last. */
static void vote_for_line(struct ballot *ballot, const struct host_index *host, struct group *group,
                          uint32_t row, const struct call *launch)
{
    const struct site *site = &host->trace->sites.items[launch->site];
    uint32_t borrowed = call_borrowed_frame(host, launch);
    struct line_key key = {row, site->file, site->line, site->via, borrowed};
    struct line_votes *votes = TABLE_ROW(&ballot->lines, &key);
    votes->launches += group->row.count + 1 - group->voted;
    group->voted = group->row.count + 1;
    if (votes->launches > group->most_votes) {
        group->most_votes = votes->launches;
        group->launch = launch;
    }
}

void work_report(const struct timeline *timeline, enum kernel_names naming, int64_t device,
                 struct result *result)
{
    const struct trace *trace = timeline->trace;
    CLEANUP(table_deinit) TABLE(struct group) groups = {0};
    CLEANUP(table_deinit) struct ballot ballot = {0};
    OWNED uint32_t *group_of = allocate(trace->types.count, sizeof *group_of); /* + 1 */
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (!timeline_in_window(timeline, operation))
            continue;
        if (!group_of[operation->type]) {
            TEXT(label);
            const char *full_name = trace_name(trace, operation_type(trace, operation)->name);
            if (naming == KERNELS_BY_SHORT_NAME || !full_name[0])
                operation_type_describe(&label, trace, operation->type);
            else if (naming == KERNELS_BY_FUNCTION)
                cpp_name_last(&label, full_name);
            else
                text_add(&label, full_name);
            const char *name = names_keep(&result->names, label.data);
            group_of[operation->type] = TABLE_INTERN(&groups, &name) + 1;
        }
        struct group *group = &groups.items[group_of[operation->type] - 1];
        bool kernel = operation_type(trace, operation)->kind == OP_KERNEL;
        const struct call *launch = timeline_launch(timeline, operation);
        if (launch && launch->site)
            vote_for_line(&ballot, timeline->host, group, group_of[operation->type], launch);
        int64_t duration = operation->end - operation->start;
        *ARRAY_PUSH(&group->durations) = duration;
        group->row.total_ns +=
            intervals_overlap(&timeline->window, operation->start, operation->end);
        group->row.bytes += kernel ? 0 : operation->amount;
        if (group->row.count++ == 0 || duration > group->longest) {
            group->longest = duration;
            group->longest_type = operation->type;
            group->row.blocks = kernel ? operation->amount : 0;
        }
    }
    size_t first = result->work.count;
    ARRAY_EACH (group, &groups) {
        const struct operation_type *type = &trace->types.items[group->longest_type];
        const char *full_name = trace_name(trace, type->name);
        group->row.device = device;
        group->row.kind = operation_kind_names[type->kind];
        group->row.name = group->name;
        group->row.full_name =
            names_format(&result->names, "%.*s%s", (int)utf8_prefix(full_name, LONGEST_FULL_NAME),
                         full_name, strlen(full_name) > LONGEST_FULL_NAME ? "..." : "");
        group->row.median_ns =
            select_percentile(group->durations.items, group->durations.count, 50);
        group->row.place =
            group->launch ? place_of_call(timeline->host, group->launch, &result->names) : nowhere;
        if (starts_with(group->name, group->row.place.via))
            group->row.place.via = ""; /* the kernel's own stub */
        uint32_t layer = group->launch ? layer_of(trace, group->launch->site) : 0;
        group->row.layer = names_keep(&result->names, trace_name(trace, layer));
        array_deinit(&group->durations);
        *ARRAY_PUSH(&result->work) = group->row;
    }
    if (naming == KERNELS_BY_SHORT_NAME)
        keep_first(&result->work.raw, sizeof(struct work_result), first, MOST_ROWS,
                   compare_work_results);
}
