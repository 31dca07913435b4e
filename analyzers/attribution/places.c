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

struct place place_in_frame(const struct trace *trace, uint32_t frame, uint32_t line,
                            struct names *names)
{
    struct frame_result found = frame_report(trace, frame, names);
    uint32_t own = frame;
    while (own && (trace->frames.items[own].package || !trace->frames.items[own].line))
        own = trace->frames.items[own].caller;
    struct frame_result outer = frame_report(trace, own, names);
    return (struct place){found.file,
                          line,
                          found.function,
                          found.module,
                          "",
                          "",
                          found.package,
                          {outer.file, own == frame ? line : outer.line, outer.function}};
}

/* "AddmmBackward0", as PyTorch's profiler names the step of a backward pass; or "". */
static const char *autograd_node(const struct trace *trace, uint32_t frame, struct names *names)
{
    static const char prefix[] = "torch::autograd::generated::", suffix[] = "::apply";
    for (; frame; frame = trace->frames.items[frame].caller) {
        const char *name = trace_name(trace, trace->frames.items[frame].function);
        if (starts_with(name, prefix) && ends_with(name + strlen(prefix), suffix))
            return names_format(names, "%.*s",
                                (int)(strlen(name) - strlen(prefix) - strlen(suffix)),
                                name + strlen(prefix));
    }
    return "";
}

uint32_t call_borrowed_frame(const struct host_index *host, const struct call *call)
{
    const struct sample *sample =
        site_has_place(host->trace, call->site)
            ? NULL
            : sample_near(&host->samples, host_master_of(host, call->thread), call->start);
    return sample ? host->samples.stacks[sample->stack].own : 0;
}

struct place place_of_call(const struct host_index *host, const struct call *call,
                           struct names *names)
{
    const struct trace *trace = host->trace;
    if (site_has_place(trace, call->site))
        return place_of(host, call->site, (struct enclosing){0}, names);
    uint32_t own = call_borrowed_frame(host, call);
    struct place place = place_in_frame(trace, own, trace->frames.items[own].line, names);
    place.via = autograd_node(trace, trace->sites.items[call->site].stack, names);
    return place;
}

struct frame_result frame_report(const struct trace *trace, uint32_t frame, struct names *names)
{
    const struct frame *found = &trace->frames.items[frame];
    return (struct frame_result){
        keep(trace, found->function, names), keep(trace, found->file, names), found->line,
        keep(trace, found->module, names), keep(trace, found->package, names)};
}

void stack_report(const struct trace *trace, uint32_t innermost, struct frame_numbers *numbers,
                  struct stack_result *stack, struct result *result)
{
    size_t first = result->frames.count - numbers->all.count;
    for (uint32_t at = innermost; at && stack->frames.count < DEEPEST_STACK;
         at = trace->frames.items[at].caller) {
        struct frame_result row = frame_report(trace, at, &result->names);
        size_t number = first + TABLE_INTERN(&numbers->all, &row);
        if (number == result->frames.count)
            *ARRAY_PUSH(&result->frames) = row;
        *ARRAY_PUSH(&stack->frames) = (int64_t)number;
    }
}
