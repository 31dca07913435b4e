#include "captures.h"

/* Of the tools that are read, only PyTorch's profiler gives its files a common clock. */
struct capture capture_of(const struct trace *trace)
{
    if (strcmp(trace_name(trace, trace->facts.source), "pytorch") != 0 ||
        trace->processes.count != 1 || !trace->operations.count || !trace->calls.count)
        return (struct capture){0};
    const struct process *process = trace->processes.items;
    const char *host = trace_name(trace, process->host);
    struct capture capture = {true,
                              process->pid,
                              process->rank,
                              operation_stream(trace, trace->operations.items)->ordinal,
                              hash_bytes(host, strlen(host)),
                              {INT64_MAX, INT64_MIN}};
    ARRAY_EACH (operation, &trace->operations)
        capture.work = (struct interval){min64(capture.work.start, operation->start),
                                         max64(capture.work.end, operation->end)};
    return capture;
}

static bool have_one_writer(const struct capture *a, const struct capture *b)
{
    return a->may_have_others && b->may_have_others && a->pid == b->pid && a->rank == b->rank &&
           a->device == b->device && a->host == b->host;
}

/* A process has one profiler at a time, so files that overlap are not its captures. */
static bool may_join(const struct capture *captures, size_t series, size_t later)
{
    if (captures[series].series != series || !have_one_writer(&captures[series], &captures[later]))
        return false;
    for (size_t i = series; i < later; i++)
        if (captures[i].series == series && captures[i].work.start <= captures[later].work.end &&
            captures[later].work.start <= captures[i].work.end)
            return false;
    return true;
}

void captures_group(struct capture *captures, size_t count)
{
    for (size_t later = 0; later < count; later++) {
        size_t series = captures[later].may_have_others ? 0 : later;
        while (series < later && !may_join(captures, series, later))
            series++;
        captures[later].series = series;
    }
}

void captures_find_holes(const struct capture *captures, size_t count, size_t series,
                         struct intervals *holes)
{
    CLEANUP(intervals_deinit) struct intervals work = {0};
    for (size_t i = series; i < count; i++)
        if (captures[i].series == series)
            intervals_add(&work, captures[i].work.start, captures[i].work.end);
    intervals_normalise(&work);
    intervals_add(holes, work.list.items[0].start, ARRAY_LAST(&work.list)->end);
    intervals_subtract(holes, &work);
}
