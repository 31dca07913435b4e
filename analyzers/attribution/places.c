#include "places.h"

static const char *keep(const struct trace *trace, uint32_t name, struct names *names)
{
    return names_keep(names, trace_name(trace, name));
}

struct place place_of(const struct host_index *host, uint32_t site, struct enclosing ranges,
                      struct names *names)
{
    const struct trace *trace = host->trace;
    const struct site *found = &trace->sites.items[site];
    TEXT(package);
    struct frame own = site_origin(trace, site, &package);
    return (struct place){
        keep(trace, found->file, names),
        found->line,
        keep(trace, found->function, names),
        keep(trace, found->module, names),
        found->via ? keep(trace, found->via, names)
                   : names_keep(names, range_label(&host->ranges, ranges.library)),
        names_keep(names, range_label(&host->ranges, ranges.own)),
        names_keep(names, package.data),
        {keep(trace, own.file, names), own.line, keep(trace, own.function, names)}};
}

void stack_report(const struct trace *trace, uint32_t innermost, struct frame_numbers *numbers,
                  struct stack_result *stack, struct result *result)
{
    struct names *names = &result->names;
    size_t first = result->frames.count - numbers->all.count;
    for (uint32_t at = innermost; at && stack->frames.count < DEEPEST_STACK;
         at = trace->frames.items[at].caller) {
        const struct frame *frame = &trace->frames.items[at];
        struct frame_result row = {
            keep(trace, frame->function, names), keep(trace, frame->file, names), frame->line,
            keep(trace, frame->module, names), keep(trace, frame->package, names)};
        size_t number = first + TABLE_INTERN(&numbers->all, &row);
        if (number == result->frames.count)
            *ARRAY_PUSH(&result->frames) = row;
        *ARRAY_PUSH(&stack->frames) = (int64_t)number;
    }
}
