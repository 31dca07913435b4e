#include "part.h"

static int64_t moment_from(int64_t origin, int64_t time)
{
    return time <= -TIME_LIMIT ? INT64_MIN : time >= TIME_LIMIT ? INT64_MAX : origin + time;
}

struct time_span time_span_from(int64_t origin, struct time_span span)
{
    return (struct time_span){moment_from(origin, span.start), moment_from(origin, span.end)};
}

/* Whether there is work, and each device that has a stream has some of it in the span. */
static bool all_work_in(const struct trace *trace, struct time_span span)
{
    OWNED bool *works = allocate(trace->devices.count, sizeof *works);
    ARRAY_EACH (operation, &trace->operations)
        works[operation_stream(trace, operation)->device] |=
            time_span_touches(span, operation->start, operation->end);
    ARRAY_EACH (stream, &trace->streams)
        if (!works[stream->device])
            return false;
    return trace->operations.count > 0;
}

/* The host may run far ahead of the GPU. */
bool part_has_lead(const struct trace *trace, struct time_span span)
{
    ARRAY_EACH (operation, &trace->operations)
        if (operation->launch == NONE && operation->correlation &&
            time_span_touches(span, operation->start, operation->end))
            return false;
    return all_work_in(trace, (struct time_span){INT64_MIN, span.start});
}

bool part_has_tail(const struct trace *trace, struct time_span span)
{
    ARRAY_EACH (operation, &trace->operations)
        if (operation->launch != NONE && trace->calls.items[operation->launch].start >= span.end)
            return all_work_in(trace, (struct time_span){span.end, INT64_MAX});
    return false;
}

static void clip_launches(struct trace *trace, struct time_span span)
{
    OWNED bool *stays = allocate(trace->calls.count, sizeof *stays);
    ARRAY_EACH (call, &trace->calls)
        stays[call - trace->calls.items] = time_span_touches(span, call->start, call->end);
    ARRAY_EACH (operation, &trace->operations)
        if (operation->launch != NONE && time_span_touches(span, operation->start, operation->end))
            stays[operation->launch] = true;
    ARRAY_KEEP_IF(&trace->operations, work,
                  work->launch == NONE ? time_span_touches(span, work->start, work->end)
                                       : stays[work->launch]);
    ARRAY_KEEP_IF(&trace->links, link, link->call != NONE && stays[link->call]);
    ARRAY_KEEP_IF(&trace->copy_ends, ends, ends->call != NONE && stays[ends->call]);
    ARRAY_KEEP_IF(&trace->calls, call, stays[call - trace->calls.items]);
    ARRAY_KEEP_IF(&trace->nested_calls, call, time_span_touches(span, call->start, call->end));
    ARRAY_EACH (call, &trace->nested_calls)
        *ARRAY_PUSH(&trace->calls) = *call;
    trace->nested_calls.count = 0;
}

/* Work that never finished belongs to the part that has its launch. */
static void clip_untimed(struct trace *trace)
{
    struct launch {
        uint32_t process, correlation;
    };
    CLEANUP(table_deinit) TABLE(struct launch) untimed = {0};
    ARRAY_EACH (work, &trace->untimed_operations)
        TABLE_INTERN(&untimed,
                     (&(struct launch){operation_stream(trace, work)->process, work->correlation}));
    OWNED bool *stays = allocate(untimed.count, sizeof *stays);
    ARRAY_EACH (call, &trace->calls) {
        uint32_t row =
            TABLE_FIND(&untimed, (&(struct launch){call_process(trace, call), call->correlation}));
        if (row != NONE)
            stays[row] = true;
    }
    ARRAY_KEEP_IF(
        &trace->untimed_operations, work,
        stays[TABLE_FIND(&untimed, (&(struct launch){operation_stream(trace, work)->process,
                                                     work->correlation}))]);
}

/* The time that a process is judged on ends where the part does; the command's life says nothing.
 */
static void clip_extents(struct trace *trace, struct time_span span)
{
    ARRAY_KEEP_IF(&trace->extents, extent,
                  extent->kind != EXTENT_COMMAND && extent->kind != EXTENT_PLANNED &&
                      time_span_touches(span,
                                        extent->start < TIME_LIMIT ? extent->start : INT64_MIN,
                                        extent->end));
    ARRAY_EACH (extent, &trace->extents)
        if (extent->kind != EXTENT_CUDA) {
            extent->start = max64(extent->start, span.start);
            extent->end = extent->end < TIME_LIMIT ? min64(extent->end, span.end) : extent->end;
        }
}

void trace_clip(struct trace *trace, struct time_span span)
{
    if (time_span_is_all(span))
        return;
    trace->facts.features |= TRACE_IS_PART;
    clip_launches(trace, span);
    clip_untimed(trace);
    clip_extents(trace, span);
    ARRAY_KEEP_IF(&trace->ranges, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->samples, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->worker_samples, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->overheads, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->exchanges, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->losses, row, time_span_touches(span, row->start, row->end));
    ARRAY_KEEP_IF(&trace->allocations, row, time_span_touches(span, row->of.time, row->of.time));
    ARRAY_KEEP_IF(&trace->untraced_marks, row, time_span_touches(span, row->traced, row->traced));
    trace_finish(trace);
}
