#include "clock_skew.h"

/* Fewer may be records that were paired with the wrong call. */
enum { FEWEST_WITNESSES = 3 };
/* Bounds that miss each other by less still make one run. */
#define SLACK MILLISECOND

/* What must be added to a time. */
struct bounds {
    int64_t least, most;
};

static const struct bounds unbounded = {-2 * TIME_LIMIT, 2 * TIME_LIMIT};

struct evidence {
    const struct trace *trace;
    uint32_t *next_sync; /* by call: the next on its thread, or NONE */
    struct usage {
        uint32_t streams, device;
        bool has_several_devices;
    } * processes;
};

static void evidence_init(struct evidence *evidence, const struct trace *trace)
{
    *evidence = (struct evidence){trace, reallocate(NULL, trace->calls.count, sizeof(uint32_t)),
                                  allocate(trace->processes.count, sizeof(struct usage))};
    ARRAY_EACH (thread, &trace->threads)
        for (uint32_t call = thread->end_call, next = NONE; call-- > thread->first_call;) {
            evidence->next_sync[call] = next;
            next = call_is_sync(call_kind_of(trace, &trace->calls.items[call]).class) ? call : next;
        }
    ARRAY_EACH (stream, &trace->streams) {
        struct usage *usage = &evidence->processes[stream->process];
        usage->has_several_devices |= usage->streams++ && usage->device != stream->device;
        usage->device = stream->device;
    }
}

static void evidence_deinit(struct evidence *evidence)
{
    release(evidence->next_sync);
    release(evidence->processes);
}

/* A call that cannot have returned before the operation ended, or NULL. */
static const struct call *wait_for(const struct evidence *evidence,
                                   const struct operation *operation)
{
    const struct trace *trace = evidence->trace;
    const struct call *launch = &trace->calls.items[operation->launch];
    if (operation_type(trace, operation)->direction == COPY_TO_HOST &&
        launch_wait_of(trace, launch, operation) == WAITS_FOR_WORK)
        return launch;
    uint32_t next = evidence->next_sync[operation->launch];
    const struct call *sync = next == NONE ? NULL : &trace->calls.items[next];
    if (!sync || sync->status)
        return NULL;
    const struct stream *stream = operation_stream(trace, operation);
    const struct usage *usage = &evidence->processes[stream->process];
    enum call_class class = call_kind_of(trace, sync).class;
    /* The link is looked up only where it could matter. */
    const struct link *link =
        class == CALL_SYNC_STREAM && operation->end > sync->end ? trace_link_of(trace, next) : NULL;
    bool covers = class == CALL_SYNC_DEVICE ? !usage->has_several_devices
                  : link && link->stream_id != NONE
                      ? link->stream_id == stream->id
                      : class == CALL_SYNC_STREAM && usage->streams == 1;
    return covers ? sync : NULL;
}

static struct bounds bounds_of(const struct evidence *evidence, const struct operation *operation)
{
    if (operation->launch == NONE)
        return unbounded;
    const struct call *wait = wait_for(evidence, operation);
    struct bounds own = {evidence->trace->calls.items[operation->launch].start - operation->start,
                         wait ? wait->end - operation->end : unbounded.most};
    /* No shift mends a record that is longer than the wait for it. */
    return own.least <= own.most + SLACK ? own : unbounded;
}

static bool is_skewed(const struct evidence *evidence, const struct operation *first,
                      const struct operation *end)
{
    int64_t launched = 0, early = 0, late = 0;
    for (const struct operation *operation = first; operation < end; operation++) {
        struct bounds own = bounds_of(evidence, operation);
        launched += operation->launch != NONE;
        early += own.least > LEAST_CLOCK_SKEW;
        late += own.most < -LEAST_CLOCK_SKEW;
    }
    return launched && max64(early, late) >= min64(launched, FEWEST_WITNESSES);
}

/* Returns the largest shift. A run keeps that of the one before it, if it can. */
static int64_t shift_runs(const struct evidence *evidence, struct operation *first,
                          const struct operation *end)
{
    int64_t shift = 0, largest = 0;
    while (first < end) {
        struct bounds run = unbounded;
        const struct operation *next = first;
        for (; next < end; next++) {
            struct bounds own = bounds_of(evidence, next);
            if (max64(run.least, own.least) > min64(run.most, own.most) + SLACK)
                break;
            run = (struct bounds){max64(run.least, own.least), min64(run.most, own.most)};
        }
        shift = max64(run.least, min64(shift, run.most));
        for (; first < next; first++) {
            first->start += shift;
            first->end += shift;
        }
        largest = max64(largest, llabs(shift));
    }
    return largest;
}

bool clock_skew_remove(struct trace *trace)
{
    if (!trace->operations.count)
        return false;
    CLEANUP(evidence_deinit) struct evidence evidence;
    evidence_init(&evidence, trace);
    int64_t largest = 0;
    struct operation *all_end = trace->operations.items + trace->operations.count;
    for (struct operation *first = trace->operations.items, *end = first; first < all_end;
         first = end) {
        while (end < all_end &&
               operation_stream(trace, end)->device == operation_stream(trace, first)->device)
            end++;
        if (is_skewed(&evidence, first, end))
            largest = max64(largest, shift_runs(&evidence, first, end));
    }
    if (largest)
        trace_note(
            trace, "clock-offset",
            "the GPU's times were up to %s away from the host's, and were moved so that work "
            "lies between its launch and the wait for it; short gaps may have the wrong cause",
            format_time(largest).text);
    return largest > 0;
}
