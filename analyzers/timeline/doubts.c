#include "doubts.h"

#include "timeline.h"

/* A kernel may let the next one or two start early, and they may even end first. */
enum { MOST_OUTLASTED = 2 };

/* No work waits this long for an idle GPU by itself. */
#define LONG_WAIT MILLISECOND

/* Graphs' branches, collectives and copies on the host run beside what is given as their stream. */
static bool takes_its_turn(const struct timeline *timeline, const struct operation *operation)
{
    const struct call *launch = timeline_launch(timeline, operation);
    return launch && !(call_kind_of(timeline->trace, launch).flags & CALL_GRAPH) &&
           !timeline->host->facts.is_communication[operation->type] &&
           operation_type(timeline->trace, operation)->direction != COPY_ON_HOST;
}

/* A stream's operation that ends last so far, and the later ones that lie inside it. */
struct outlasting {
    const struct operation *longest, *next;
    size_t count;
};

static void cut(const struct timeline *timeline, struct doubts *doubts, struct outlasting *stream)
{
    if (!doubts->mended)
        doubts->mended = memcpy(reallocate(NULL, timeline->count, sizeof(struct operation)),
                                timeline->operations, timeline->count * sizeof(struct operation));
    doubts->mended[stream->longest - timeline->operations].end = stream->next->start;
    intervals_add(&doubts->by_kind[DOUBT_OVERLONG], stream->next->start, stream->longest->end);
    doubts->overlong++;
}

static void mend_overlong(struct timeline *timeline, struct doubts *doubts)
{
    OWNED struct outlasting *streams = allocate(timeline->streams->rows.count, sizeof *streams);
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        struct outlasting *stream = &streams[timeline_stream_of(timeline, operation)];
        const struct operation *longest = stream->longest;
        if (!longest || operation->end > longest->end) {
            *stream = (struct outlasting){operation, NULL, 0};
            continue;
        }
        if (operation->launch == longest->launch || !takes_its_turn(timeline, operation) ||
            !takes_its_turn(timeline, longest))
            continue;
        stream->next = stream->next ? stream->next : operation;
        if (++stream->count > MOST_OUTLASTED && longest->end - stream->next->start >= NOTICEABLE) {
            cut(timeline, doubts, stream);
            *stream = (struct outlasting){operation, NULL, 0};
        }
    }
    if (doubts->mended)
        timeline->operations = doubts->mended;
}

/* When the trace first shows that nothing from before it is left on the process's GPU. */
static int64_t first_clean_moment(const struct host_index *host, uint32_t process)
{
    if (host->context_calls[process] != NONE)
        return INT64_MIN;
    ARRAY_EACH (index, &host->facts.by_time[process].calls) {
        const struct call *call = &host->trace->calls.items[*index];
        enum call_class class = call_kind_of(host->trace, call).class;
        if (class == CALL_HOST_FUNCTION)
            return INT64_MIN;
        if (call_is_sync(class) || class == CALL_EVENT_RECORD)
            return call->end;
    }
    return INT64_MAX;
}

/* A slow load before any work made the context, so the trace starts with the program. */
static bool starts_with_context(const struct timeline *timeline)
{
    ARRAY_EACH (call, &timeline->trace->calls)
        if (call->end <= timeline->operations->start &&
            call->end - call->start > LEAST_CONTEXT_TIME &&
            call_kind_of(timeline->trace, call).class == CALL_LOAD)
            return true;
    return false;
}

/* With another device or process in the trace, the wait has other explanations. */
static void find_earlier_work(const struct timeline *timeline, struct intervals *found)
{
    const struct trace *trace = timeline->trace;
    if (!timeline->count || timeline->count < trace->operations.count ||
        timeline_is_shared(timeline) || starts_with_context(timeline))
        return;
    int64_t clean =
        first_clean_moment(timeline->host, operation_stream(trace, timeline->operations)->process);
    OWNED bool *has_begun = allocate(timeline->streams->rows.count, sizeof *has_begun);
    for (const struct operation *operation = timeline->operations;
         clean > INT64_MIN && operation < timeline->operations + timeline->count; operation++) {
        const struct call *launch = has_begun[timeline_stream_of(timeline, operation)]
                                        ? NULL
                                        : timeline_launch(timeline, operation);
        if (launch && launch->end < clean && operation->start - launch->end >= LONG_WAIT)
            intervals_add(found, launch->end, operation->start);
        has_begun[timeline_stream_of(timeline, operation)] = true;
    }
}

/* Until when the thread shows that the GPU was at work on something from before the capture. */
static int64_t end_of_first_wait(const struct trace *trace, const struct thread *thread,
                                 int64_t first_work)
{
    for (uint32_t i = thread->first_call; i < thread->end_call; i++) {
        const struct call *call = &trace->calls.items[i];
        struct call_kind kind = call_kind_of(trace, call);
        if (call->start >= first_work || kind.class == CALL_LAUNCH)
            break;
        if (call_is_sync(kind.class) && call->end - call->start >= LONG_WAIT)
            return call->end;
    }
    return INT64_MIN;
}

/*
 * A capture has no record of work that was launched before it. Such work shows in a thread that is
 * in a call from before then, in a wait with nothing to wait for, or in first work that starts
 * late.
 */
static void find_work_before_capture(const struct timeline *timeline, struct intervals *found)
{
    const struct trace *trace = timeline->trace;
    int64_t first_work = TIME_LIMIT, until = INT64_MIN;
    if (timeline->count) {
        const struct call *launch = timeline_launch(timeline, timeline->operations);
        first_work = timeline->operations->start;
        until = !launch || first_work - launch->end >= LONG_WAIT ? first_work : until;
    }
    EACH_THREAD (thread, trace, &timeline->threads)
        until = max64(until, end_of_first_wait(trace, thread, first_work));
    ARRAY_EACH (extent, &trace->extents) {
        if (extent->kind != EXTENT_UNSEEN_CALL || !timeline_has_extent(timeline, extent))
            continue;
        const struct thread *thread = &trace->threads.items[extent->thread];
        const struct call *calls =
            thread->first_call < thread->end_call ? trace->calls.items : NULL;
        until =
            max64(until, calls ? min64(extent->end, calls[thread->first_call].start) : extent->end);
    }
    intervals_add(found, -TIME_LIMIT, min64(until, first_work));
}

static void keep_idle_parts(const struct timeline *timeline, struct intervals *set)
{
    CLEANUP(intervals_deinit) struct intervals busy = {0};
    intervals_normalise(set);
    for (const struct operation *operation = timeline->operations;
         set->list.count && operation < timeline->operations + timeline->count; operation++)
        if (intervals_touch(set, operation->start, operation->end))
            intervals_add(&busy, operation->start, operation->end);
    intervals_normalise(&busy);
    intervals_subtract(set, &busy);
    intervals_clip(set, INT64_MIN, INT64_MAX);
}

static void add_missing_work(struct timeline *timeline, uint32_t thread)
{
    const struct missing_work *missing = &timeline->host->missing;
    size_t next = 0;
    SKIP_WHILE(next, missing->runs.count, missing->runs.items[at].thread < thread);
    for (; next < missing->runs.count && missing->runs.items[next].thread == thread; next++) {
        const struct missing_run *run = &missing->runs.items[next];
        if (run->device != NONE && run->device != timeline->device)
            continue;
        enum doubt kind = run->is_untraced                                    ? DOUBT_OTHER_WORK
                          : timeline->is_timed && run->time.end == TIME_LIMIT ? DOUBT_LATER_WORK
                                                                              : DOUBT_MISSING_WORK;
        intervals_add(&timeline->doubts.by_kind[kind], run->time.start, run->time.end);
        if (kind == DOUBT_MISSING_WORK && run->is_inside)
            timeline->doubts.missing_launches += run->count;
    }
}

void doubts_find(struct timeline *timeline)
{
    struct doubts *doubts = &timeline->doubts;
    mend_overlong(timeline, doubts);
    find_earlier_work(timeline, &doubts->by_kind[DOUBT_EARLIER_WORK]);
    if (timeline->starts_late)
        find_work_before_capture(timeline, &doubts->by_kind[DOUBT_EARLIER_WORK]);
    ARRAY_EACH (thread, &timeline->threads.rows)
        add_missing_work(timeline, *thread);
    for (enum doubt kind = 0; kind < DOUBT_COUNT; kind++) {
        keep_idle_parts(timeline, &doubts->by_kind[kind]);
        ARRAY_EACH (stretch, &doubts->by_kind[kind].list)
            intervals_add(&doubts->all, stretch->start, stretch->end);
    }
    intervals_normalise(&doubts->all);
}

void doubts_deinit(struct doubts *doubts)
{
    for (enum doubt kind = 0; kind < DOUBT_COUNT; kind++)
        intervals_deinit(&doubts->by_kind[kind]);
    intervals_deinit(&doubts->all);
    release(doubts->mended);
}
