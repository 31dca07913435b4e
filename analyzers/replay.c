/* The replay's host side: when each call starts and returns. */
#include "replay_state.h"

#define GRAPH_LAUNCH (6 * MICROSECOND)
/* The most that returning from a sync takes when the driver has nothing else to do in it. */
#define PLAIN_RETURN (6 * MICROSECOND)
/* Clocks are not exact, so a wait may seem to return this long before its work ends. */
#define CLOCK_SLACK (20 * MICROSECOND)

enum {
    DROPS_CALL = FIX_BIT(FIX_REUSE_ALLOCATION) | FIX_BIT(FIX_BATCH_COPIES) |
                 FIX_BIT(FIX_USE_GRAPH) | FIX_BIT(FIX_REUSE_GRAPH) | FIX_BIT(FIX_CACHE_QUERY),
};

static int64_t without_host_work(const struct replay *replay, const struct lane *lane,
                                 int64_t start, int64_t end)
{
    if (!(lane->fixes & FIX_BIT(FIX_OVERLAP_HOST_WORK)) || end - start < HOST_STRETCH)
        return end - start;
    const struct iterations *iterations = replay->in.iterations;
    if (!(lane->steady_only & FIX_BIT(FIX_OVERLAP_HOST_WORK)))
        return end - start - intervals_overlap(&replay->timeline->window, start, end);
    int64_t from = max64(start, iterations->host_start),
            until = min64(end, ARRAY_LAST(&iterations->steady.list)->end);
    return end - start -
           (from < until ? intervals_overlap(&replay->timeline->window, from, until) : 0);
}

/*
 * If the stretch ends as a slow call on another thread returns, it goes when a fix drops that call.
 */
static void shorten_with_other_thread(const struct replay *replay, const struct call *call,
                                      int64_t start, int64_t end, struct moment *moment,
                                      const int64_t *floor)
{
    uint32_t other = host_holding_call(replay->timeline->host, call->thread, start, end);
    if (other == NONE)
        return;
    const struct call *slow = &replay->trace->calls.items[other];
    int64_t covered = min64(end, slow->end) - max64(start, slow->start);
    for (size_t i = 0; i < replay->count; i++)
        if (lane_fixes(&replay->lanes[i], replay->in.plan->marks[other]) &
            (DROPS_CALL | FIX_BIT(FIX_WARM_UP)))
            moment->lanes[i] = max64(floor[i], moment->lanes[i] - covered);
}

/* A thread's first call keeps its distance from what its process did last. */
static void begin_actor(struct replay *replay, struct actor_state *actor,
                        const struct replayed_call *call)
{
    uint32_t process = call_process(replay->trace, call->step.call);
    const struct actor_state *other =
        replay->last_actors[process] ? &replay->actors[replay->last_actors[process] - 1] : NULL;
    int64_t start = call->step.call->start;
    actor->end.known = true;
    actor->end.recorded =
        other ? start : min64(start, replay->timeline->window.list.items[0].start);
    for (size_t i = 0; i < replay->count; i++)
        actor->end.lanes[i] =
            actor->end.recorded + (other ? other->end.lanes[i] - other->end.recorded : 0);
}

static void start_call(struct replay *replay, struct actor_state *actor, struct replayed_call *call,
                       int64_t start)
{
    const struct moment *last = &actor->end;
    int64_t delay = start - last->recorded;
    unsigned takes_delay = (call->marks & MARK_GRAPH_HEAD ? 0 : FIX_BIT(FIX_USE_GRAPH)) |
                           (delay < HOST_STRETCH ? FIX_BIT(FIX_BATCH_COPIES) : 0) |
                           (call->marks & MARK_CAPTURING ? FIX_BIT(FIX_REUSE_GRAPH) : 0);
    call->start.recorded = start;
    for (size_t i = 0; i < replay->count; i++) {
        call->fixes[i] =
            lane_fixes(&replay->lanes[i], call->marks & ~FIX_BIT(FIX_OVERLAP_HOST_WORK));
        call->start.lanes[i] = last->lanes[i] + (call->fixes[i] & takes_delay ? 0 : delay);
    }
    if (delay < NOTICEABLE)
        return;
    for (size_t i = 0; i < replay->count && (call->marks & FIX_BIT(FIX_OVERLAP_HOST_WORK)); i++)
        call->start.lanes[i] = min64(
            call->start.lanes[i],
            last->lanes[i] + without_host_work(replay, &replay->lanes[i], last->recorded, start));
    shorten_with_other_thread(replay, call->step.call, last->recorded, start, &call->start,
                              last->lanes);
}

/*
 * A launch that blocked on a full queue was waiting for the GPU, which the replay does by itself.
 */
static int64_t own_duration(const struct replay *replay, const struct replayed_call *call)
{
    const struct call *recorded = call->step.call;
    const struct operation *operation = step_operation(replay->timeline, &call->step);
    int64_t duration = call->end.recorded - call->start.recorded,
            usual = replay->timeline->host->median_launch;
    bool queue_was_full = operation && call->step.kind.class == CALL_LAUNCH &&
                          duration > 3 * usual + 5 * MICROSECOND &&
                          !(call->marks & FIX_BIT(FIX_WARM_UP)) &&
                          (operation->start - recorded->end) / 100 > duration;
    return queue_was_full ? usual : duration;
}

static int64_t duration_with(const struct replay *replay, const struct replayed_call *call,
                             unsigned fixes, int64_t duration)
{
    const struct call *recorded = call->step.call;
    if ((fixes & FIX_BIT(FIX_USE_GRAPH)) && (call->marks & MARK_GRAPH_HEAD))
        return GRAPH_LAUNCH;
    if ((fixes & FIX_BIT(FIX_REUSE_GRAPH)) && (call->step.kind.flags & CALL_GRAPH) &&
        !(call->marks & MARK_CAPTURING))
        return min64(duration, GRAPH_LAUNCH);
    if (fixes & DROPS_CALL)
        return 0;
    if (!(fixes & FIX_BIT(FIX_WARM_UP)))
        return duration;
    const struct host_index *host = replay->timeline->host;
    if (host_call_cause(host, call->step.index) == CAUSE_LOADING)
        return 0;
    /* Not all of a first launch's extra time lies inside its loading records. */
    if (call->step.kind.class == CALL_LAUNCH)
        return min64(duration, host->quick_launch);
    return max64(0, duration - host_inset_time(host, recorded->thread, recorded->start,
                                               recorded->end, CAUSE_LOADING));
}

static void end_call(const struct replay *replay, struct replayed_call *call)
{
    int64_t duration = own_duration(replay, call);
    const struct trace_facts *facts = &replay->trace->facts;
    int64_t tracing =
        !(call->marks & MARK_IN_WINDOW)
            ? 0
            : facts->call_cost +
                  (step_operation(replay->timeline, &call->step) ? facts->operation_cost : 0);
    for (size_t i = 0; i < replay->count; i++)
        call->end.lanes[i] =
            call->start.lanes[i] + (call->fixes[i]
                                        ? duration_with(replay, call, call->fixes[i], duration)
                                        : duration - (replay->lanes[i].untraced ? tracing : 0));
    if (host_is_stalled(replay->timeline->host, call->step.call))
        shorten_with_other_thread(replay, call->step.call, call->start.recorded, call->end.recorded,
                                  &call->end, call->start.lanes);
}

/* Links are in order of call, and so, mostly, are the steps. */
static struct link link_of(struct replay *replay, const struct replayed_call *call)
{
    const struct trace *trace = replay->trace;
    const struct link *link =
        replay->next_link < trace->links.count ? &trace->links.items[replay->next_link] : NULL;
    if (!link || link->call != call->step.index)
        link = trace_link_of(trace, call->step.index);
    if (!link)
        return (struct link){.stream_id = NONE, .event_id = NONE};
    replay->next_link = (size_t)(link - trace->links.items) + 1;
    return *link;
}

/* The stream that the call names; where the trace does not say, the one its actor used last. */
static struct stream_state *named_stream(struct replay *replay, const struct replayed_call *call,
                                         struct link link)
{
    const uint32_t key[] = {call_process(replay->trace, call->step.call), link.stream_id};
    if (link.stream_id != NONE)
        return TABLE_ROW(&replay->streams, &key);
    uint32_t last = replay->actors[call->step.actor].stream;
    return last ? &replay->streams.items[last - 1] : NULL;
}

static struct moment *named_event(struct replay *replay, const struct replayed_call *call,
                                  struct link link)
{
    const uint32_t key[] = {call_process(replay->trace, call->step.call), link.event_id};
    return link.event_id != NONE ? &TABLE_ROW(&replay->events, &key)->done
                                 : &replay->actors[call->step.actor].event;
}

/* What a wait costs beyond the work's end stays with it, unless a fix removes that too. */
static void wait_for(const struct replay *replay, struct replayed_call *call,
                     const struct moment *work, const struct stream_state *stream)
{
    bool waits = work && work->known && work->recorded <= call->end.recorded + CLOCK_SLACK;
    int64_t tail = call->end.recorded -
                   (waits ? max64(call->start.recorded, work->recorded) : call->start.recorded);
    bool frees = call->step.kind.class == CALL_FREE,
         releases = !frees && (call->marks & FIX_BIT(FIX_REUSE_ALLOCATION));
    for (size_t i = 0; i < replay->count; i++) {
        unsigned fixes = call->fixes[i];
        int64_t start = call->start.lanes[i], own = tail;
        if ((releases && (fixes & FIX_BIT(FIX_REUSE_ALLOCATION))) ||
            (stream && stream->held_by_callback &&
             lane_fixes(&replay->lanes[i], stream->callback_marks)))
            own = min64(tail, PLAIN_RETURN);
        if (fixes & (frees ? DROPS_CALL : DROPS_CALL & ~FIX_BIT(FIX_REUSE_ALLOCATION)))
            call->end.lanes[i] = start;
        else if (fixes & FIX_BIT(FIX_REMOVE_SYNC))
            call->end.lanes[i] = start + (releases ? max64(0, own - PLAIN_RETURN) : 0);
        else
            call->end.lanes[i] = max64(start, (waits ? max64(start, work->lanes[i]) : start) + own);
    }
}

static void wait_for_named(struct replay *replay, struct replayed_call *call, bool for_event)
{
    struct link link = link_of(replay, call);
    const struct stream_state *stream = for_event ? NULL : named_stream(replay, call, link);
    wait_for(replay, call,
             for_event ? named_event(replay, call, link)
             : stream  ? &stream->ready
                       : NULL,
             stream);
}

static void order_streams(struct replay *replay, const struct replayed_call *call)
{
    struct link link = link_of(replay, call);
    struct stream_state *stream = named_stream(replay, call, link);
    if (call->step.kind.class == CALL_EVENT_RECORD) {
        struct moment *event = named_event(replay, call, link);
        event->known = false;
        if (stream)
            moment_raise(replay, event, &stream->ready);
    } else if (call->step.kind.class == CALL_STREAM_WAIT) {
        if (link.stream_id != NONE && link.event_id != NONE)
            moment_raise(replay, &stream->ready, named_event(replay, call, link));
        else
            replay->lacks_edges |= (call->marks & MARK_IN_WINDOW) != 0;
    } else if (stream) {
        moment_raise(replay, &stream->ready, &call->start);
        stream->held_by_callback = true;
        stream->callback_marks = call->marks & ~FIX_BIT(FIX_OVERLAP_HOST_WORK);
    }
}

static void apply_call(struct replay *replay, struct replayed_call *call)
{
    struct call_kind kind = call->step.kind;
    const struct actor_state *actor = &replay->actors[call->step.actor];
    if (step_operation(replay->timeline, &call->step))
        replay_operations(replay, call);
    else if (call->marks & MARK_CAPTURING)
        return;
    else if (kind.class == CALL_SYNC_DEVICE ||
             (kind.class == CALL_FREE && (kind.flags & CALL_MAY_BLOCK)))
        wait_for(replay, call, &replay->processes[call_process(replay->trace, call->step.call)],
                 actor->stream ? &replay->streams.items[actor->stream - 1] : NULL);
    else if (kind.class == CALL_SYNC_STREAM || kind.class == CALL_SYNC_EVENT)
        wait_for_named(replay, call, kind.class == CALL_SYNC_EVENT);
    else if (kind.class == CALL_POLL && (call->marks & FIX_BIT(FIX_REMOVE_SYNC)))
        wait_for_named(replay, call,
                       strstr(call_name(replay->trace, call->step.call), "Event") != NULL);
    else if (kind.class == CALL_EVENT_RECORD || kind.class == CALL_STREAM_WAIT ||
             kind.class == CALL_HOST_FUNCTION)
        order_streams(replay, call);
}

static void run_call(struct replay *replay, struct replayed_call *call)
{
    struct actor_state *actor = &replay->actors[call->step.actor];
    call->marks = replay->in.plan->marks[call->step.index];
    if (!actor->end.known)
        begin_actor(replay, actor, call);
    /* A run of polls is replayed as one wait, from the first's start to the last's end. */
    if (!actor->spinning)
        actor->spin_start = call->step.call->start;
    actor->spinning = call->marks & MARK_SPINNING;
    if (actor->spinning)
        return;
    start_call(replay, actor, call, actor->spin_start);
    call->end.recorded = call->step.call->end;
    end_call(replay, call);
    apply_call(replay, call);
    actor->end.recorded = call->end.recorded;
    memcpy(actor->end.lanes, call->end.lanes, replay->count * sizeof(int64_t));
    replay->last_actors[call_process(replay->trace, call->step.call)] = call->step.actor + 1;
}

/* A window that outlasts its GPU work ends when the thread that launched last gets there. */
static void end_on_host(struct replay *replay, int64_t end)
{
    if (replay->last_launcher == NONE ||
        (replay->window_end.known && replay->window_end.recorded >= end))
        return;
    struct moment host = replay->actors[replay->last_launcher].end;
    for (size_t i = 0; i < replay->count; i++)
        host.lanes[i] += without_host_work(replay, &replay->lanes[i], host.recorded, end);
    host.recorded = end;
    moment_raise(replay, &replay->window_end, &host);
}

struct replay_outcome replay_run(const struct replay_input *input, struct lane *lanes, size_t count)
{
    const struct timeline *timeline = input->schedule->timeline;
    const struct trace *trace = timeline->trace;
    struct replay replay = {*input,
                            timeline,
                            trace,
                            lanes,
                            count,
                            .stream_states = allocate(trace->streams.count, sizeof(uint32_t)),
                            .actors = allocate(trace->threads.count, sizeof(struct actor_state)),
                            .processes = allocate(trace->processes.count, sizeof(struct moment)),
                            .last_actors = allocate(trace->processes.count, sizeof(uint32_t)),
                            .last_launcher = NONE};
    int64_t end = ARRAY_LAST(&timeline->window.list)->end;
    struct replayed_call call = {.start.known = true, .end.known = true};
    while (schedule_next(input->schedule, &call.step) && call.step.call->start < end)
        run_call(&replay, &call);
    end_on_host(&replay, end);
    for (size_t i = 0; i < count; i++)
        lanes[i].end = replay.window_end.known ? replay.window_end.lanes[i] : end;
    table_deinit(&replay.streams);
    table_deinit(&replay.events);
    free(replay.stream_states);
    free(replay.actors);
    free(replay.processes);
    free(replay.last_actors);
    return (struct replay_outcome){replay.window_end.known ? replay.window_end.recorded : end,
                                   replay.lacks_edges};
}
