#include "kineto_exchanges.h"

/* -1 for a type that c10/core/ScalarType.h does not have. */
static int64_t bytes_of(const struct kineto_collective *collective)
{
    static const struct {
        const char *types;
        int64_t width;
    } widths[] = {{"Byte|Char|Bool|Float8*", 1},
                  {"Half|BFloat16|Short", 2},
                  {"Float|Int", 4},
                  {"Double|Long|ComplexFloat", 8}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (collective->type.length && is_among(collective->type.data, widths[i].types) &&
            collective->elements >= 0 && collective->elements < TIME_LIMIT / widths[i].width)
            return collective->elements * widths[i].width;
    return -1;
}

void kineto_add_collective(struct trace *trace, const struct kineto_event *kernel, uint32_t process)
{
    const struct kineto_collective *collective = &kernel->collective;
    if (!collective->name.length || kernel->numbers.correlation == KINETO_ABSENT)
        return;
    OWNED char *group =
        format_string("%s %s", text_string(&collective->group), text_string(&collective->ranks));
    *ARRAY_PUSH(&trace->exchanges) =
        (struct exchange){.start = kernel->numbers.start,
                          .end = kernel->numbers.start,
                          .bytes = bytes_of(collective),
                          .thread = trace_thread(trace, process, 0),
                          .correlation = (uint32_t)kernel->numbers.correlation,
                          .name = names_add(&trace->names, collective->name.data),
                          .group = names_add(&trace->names, group),
                          .peer = (int32_t)collective->peer,
                          .rank = -1,
                          .size = (int32_t)collective->size};
}

bool kineto_add_host_collective(struct trace *trace, const struct kineto_event *annotation,
                                uint32_t thread)
{
    const char *name = text_string(&annotation->name);
    if (!starts_with(name, "gloo:") && !starts_with(name, "mpi:"))
        return false;
    *ARRAY_PUSH(&trace->exchanges) =
        (struct exchange){.start = annotation->numbers.start,
                          .end = annotation->numbers.start + annotation->numbers.duration,
                          .bytes = -1,
                          .thread = thread,
                          .name = names_add(&trace->names, name),
                          .peer = -1,
                          .rank = -1,
                          .blocks = true};
    return true;
}

/* In a list such as "[0, 2, 4]". A long one has "..." in it, and places after that are unknown. */
static int32_t place_in(const char *list, int32_t rank)
{
    for (int32_t place = 0; list && rank >= 0; place++) {
        char *end;
        long number = strtol(list + 1, &end, 10);
        if (end == list + 1)
            break;
        if (number == rank)
            return place;
        list = strchr(end, ',');
    }
    return -1;
}

void kineto_place_collectives(struct trace *trace)
{
    ARRAY_EACH (exchange, &trace->exchanges) {
        const struct process *process =
            &trace->processes.items[trace->threads.items[exchange->thread].process];
        const char *members = strchr(trace_name(trace, exchange->group), '[');
        bool is_whole_job = exchange->size && exchange->size == process->job_size;
        exchange->rank = is_whole_job ? process->rank : place_in(members, process->rank);
        /* Kineto gives a peer by its rank in the job. */
        exchange->peer = is_whole_job ? exchange->peer : place_in(members, exchange->peer);
    }
}
