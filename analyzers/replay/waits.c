/* Calls that wait for the GPU, and calls that order its streams. */
#include "analyzers/timeline/vendor.h"
#include "pass.h"

/* Clocks are not exact, so a wait may seem to return this long before its work ends. */
#define CLOCK_SLACK (20 * MICROSECOND)

/* Links are in order of call, and so, mostly, are the visits. */
static struct link link_of(struct pass *pass, const struct replayed_call *call)
{
    const struct trace *trace = pass->trace;
    const struct link *link =
        pass->next_link < trace->links.count ? &trace->links.items[pass->next_link] : NULL;
    if (!link || link->call != call->visit.index)
        link = trace_link_of(trace, call->visit.index);
    if (!link)
        return (struct link){.stream_id = NONE, .event_id = NONE};
    pass->next_link = (size_t)(link - trace->links.items) + 1;
    return *link;
}

/* The stream that the call names; where the trace does not say, the one its actor used last. */
static struct stream_state *named_stream(struct pass *pass, const struct replayed_call *call,
                                         struct link link)
{
    if (link.stream_id == NONE) {
        uint32_t last = pass->actors[call->visit.actor].stream;
        return last ? &pass->streams.items[last - 1] : NULL;
    }
    const uint32_t key[] = {call->domain, link.stream_id};
    struct stream_state *stream = TABLE_ROW(&pass->streams, &key);
    if (link.stream_id == pass->model->streams.legacy_ids[link.of.process])
        stream->kind = STREAM_LEGACY;
    return stream;
}

static struct moment *named_event(struct pass *pass, const struct replayed_call *call,
                                  struct link link)
{
    const uint32_t key[] = {call_process(pass->trace, call->visit.call), link.event_id};
    return link.event_id != NONE ? &TABLE_ROW(&pass->events, &key)->done
                                 : &pass->actors[call->visit.actor].event;
}

/* Whether the call waited for the work, or would have if that had still been running. */
static bool is_wait_for(struct pass *pass, const struct replayed_call *call,
                        const struct moment *work)
{
    if (!work || !work->known || work->recorded > call->end.recorded + CLOCK_SLACK)
        return false;
    if (!(call->visit.kind.flags & CALL_SELDOM_BLOCKS) || work->recorded > call->start.recorded)
        return true;
    pass->has_doubts = true;
    return !pass->is_hopeful;
}

/* What the call took after its work was done. Hopefully, other work explains all that it can. */
static int64_t tail_of(struct pass *pass, const struct replayed_call *call, int64_t done)
{
    int64_t tail = call->end.recorded - done;
    if (!pass->is_hopeful || tail <= WAKE_UP_TIME || call->facts & FACT_LOADS)
        return tail;
    int64_t reach = timeline_reach_before(pass->timeline, &pass->cursor, call->end.recorded);
    bool is_own_work =
        call->visit.kind.class == CALL_COPY || reach > call->end.recorded + CLOCK_SLACK;
    return is_own_work && !pass->by_actor
               ? tail
               : min64(tail, max64(WAKE_UP_TIME, call->end.recorded - reach));
}

void waits_for(struct pass *pass, struct replayed_call *call, const struct moment *work)
{
    bool waits = is_wait_for(pass, call, work);
    int64_t tail = tail_of(
        pass, call, waits ? max64(call->start.recorded, work->recorded) : call->start.recorded);
    int64_t loading = max64(0, min64(tail, host_loading_in(pass, call)));
    int64_t without_cpu = cpu_wait_in(pass, call, call->end.recorded - tail, call->end.recorded);
    for (size_t i = 0; i < pass->count; i++) {
        unsigned edits = call->edits[i];
        int64_t start = call->start.lanes[i], own = tail - loading;
        int64_t kept = edits & EDIT_SKIP_LOADING ? 0 : loading;
        if (edits & EDIT_GET_CPU)
            own = max64(min64(own, WAKE_UP_TIME), own - without_cpu);
        if (edits & EDIT_UNTRACE)
            own -= max64(0, min64(own, call->tracing.inside));
        if (edits & EDIT_KEEP_POOL)
            own = min64(own, WAKE_UP_TIME);
        if (edits & EDIT_DROP_CALL)
            call->end.lanes[i] = start + kept;
        else if (edits & EDIT_DROP_WAIT)
            call->end.lanes[i] =
                start + kept + (call->facts & FACT_RELEASES ? max64(0, own - WAKE_UP_TIME) : 0);
        else
            call->end.lanes[i] =
                max64(start, (waits ? max64(start, work->lanes[i]) : start) + own + kept);
    }
}

/*
 * A host function has no record, but was over when a sync of its stream returned. If the sync did
 * not have to wait for it, it may have been much shorter.
 */
static void end_callback(struct pass *pass, const struct replayed_call *call,
                         struct stream_state *stream, const struct moment *work)
{
    if (!stream || !stream->callback_edits || !call_is_sync(call->visit.kind.class))
        return;
    int64_t over = call->end.recorded - WAKE_UP_TIME;
    bool is_seen = over > max64(call->start.recorded, work->known ? work->recorded : INT64_MIN);
    pass->has_doubts |= !is_seen;
    struct moment done = stream->ready;
    int64_t length = is_seen || !pass->is_hopeful ? max64(0, over - done.recorded) : 0;
    done.recorded += length;
    for (size_t i = 0; i < pass->count; i++)
        done.lanes[i] += stream->callback_edits[i] & EDIT_DROP_CALLBACK ? 0 : length;
    order_after(pass, call, stream, &done);
}

static void wait_for_device(struct pass *pass, struct replayed_call *call)
{
    struct domain *domain = &pass->domains[call->domain];
    end_callback(pass, call, named_stream(pass, call, (struct link){.stream_id = NONE}),
                 &domain->done);
    if (!pass->by_actor && !timeline_is_shared(pass->timeline) &&
        !(call->visit.kind.flags & CALL_SELDOM_BLOCKS))
        engines_drain(pass, call, &domain->done);
    waits_for(pass, call, &domain->done);
}

static void wait_for_stream(struct pass *pass, struct replayed_call *call)
{
    struct stream_state *stream = named_stream(pass, call, link_of(pass, call));
    struct moment spare;
    if (!stream) {
        waits_for(pass, call, NULL);
        return;
    }
    end_callback(pass, call, stream, &stream->ready);
    const struct moment *work =
        stream->kind == STREAM_LEGACY ? order_before(pass, call, stream, &spare) : &stream->ready;
    waits_for(pass, call,
              work->recorded > call->end.recorded + CLOCK_SLACK ? &stream->ready : work);
}

static void record_event(struct pass *pass, const struct replayed_call *call)
{
    struct link link = link_of(pass, call);
    struct stream_state *stream = named_stream(pass, call, link);
    struct moment *event = named_event(pass, call, link), spare;
    event->known = false;
    if (call->visit.kind.flags & CALL_WHOLE_CONTEXT) {
        moment_raise(pass, event, &pass->domains[call->domain].done);
    } else if (stream && link.stream_id != NONE &&
               event != &pass->actors[call->visit.actor].event) {
        moment_raise(pass, event, order_before(pass, call, stream, &spare));
        /* In the legacy stream, an event parts the other streams' work as an operation would. */
        if (stream->kind == STREAM_LEGACY && !stream->callback_edits)
            order_after(pass, call, stream, event);
    } else if (stream) {
        moment_raise(pass, event, &stream->ready);
    }
}

static void make_stream_wait(struct pass *pass, const struct replayed_call *call)
{
    struct link link = link_of(pass, call);
    if (link.stream_id != NONE && link.event_id != NONE) {
        moment_raise(pass, &named_stream(pass, call, link)->ready, named_event(pass, call, link));
        return;
    }
    pass->lacks_edges |= (call->facts & FACT_IN_WINDOW) != 0;
    pass->domains[call->domain].unnamed_waits++;
}

static void add_callback(struct pass *pass, const struct replayed_call *call)
{
    struct stream_state *stream = named_stream(pass, call, link_of(pass, call));
    struct moment spare;
    if (!stream)
        return;
    moment_raise(pass, &stream->ready, order_before(pass, call, stream, &spare));
    moment_raise(pass, &stream->ready, &call->start);
    stream->callback_edits = call->edits;
}

void waits_apply(struct pass *pass, struct replayed_call *call)
{
    struct call_kind kind = call->visit.kind;
    bool spins = call->facts & FACT_SPINS;
    if (call_waits_for_device(kind))
        wait_for_device(pass, call);
    else if (kind.class == CALL_SYNC_EVENT ||
             (spins && strstr(call_name(pass->trace, call->visit.call), "Event")))
        waits_for(pass, call, named_event(pass, call, link_of(pass, call)));
    else if (kind.class == CALL_SYNC_STREAM || spins)
        wait_for_stream(pass, call);
    else if (kind.class == CALL_EVENT_RECORD)
        record_event(pass, call);
    else if (kind.class == CALL_STREAM_WAIT)
        make_stream_wait(pass, call);
    else if (kind.class == CALL_HOST_FUNCTION)
        add_callback(pass, call);
}
