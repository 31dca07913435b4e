/* The replay's host side: when each call starts and returns. */
#include "replay_state.h"

#include "analyzers/timeline/vendor.h"

/* Clocks are not exact, so a wait may seem to return this long before its work ends. */
#define CLOCK_SLACK (20 * MICROSECOND)

/* The edits that take a slow call's own time away. */
enum {
    SHORTENS_CALL =
        EDIT_DROP_CALL | EDIT_KEEP_POOL | EDIT_SKIP_LOADING | EDIT_GRAPH_HEAD | EDIT_GRAPH_AGAIN,
};

static int64_t without_host_work(const struct replay *replay, const struct lane *lane,
                                 int64_t start, int64_t end)
{
    int64_t from = max64(start, lane->hidden.start), until = min64(end, lane->hidden.end);
    if (end - start < HOST_STRETCH || from >= until)
        return end - start;
    return end - start - intervals_overlap(&replay->timeline->window, from, until);
}

/*
 * If the stretch ends as a slow call on another thread returns, it goes when that call does.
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
        if (edits_of(replay, other)[i] & SHORTENS_CALL)
            moment->lanes[i] = max64(floor[i], moment->lanes[i] - covered);
}

/* A thread's first call keeps its distance from what its process did last. */
static void begin_actor(struct replay *replay, struct actor_state *actor,
                        const struct replayed_call *call)
{
    uint32_t process = call_process(replay->trace, call->visit.call);
    const struct actor_state *other =
        replay->last_actors[process] ? &replay->actors[replay->last_actors[process] - 1] : NULL;
    int64_t start = call->visit.call->start;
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
    call->start.recorded = start;
    for (size_t i = 0; i < replay->count; i++)
        call->start.lanes[i] = last->lanes[i] + (call->edits[i] & EDIT_DROP_LEAD ? 0 : delay);
    if (delay < NOTICEABLE)
        return;
    for (size_t i = 0; i < replay->count; i++)
        if (call->edits[i] & EDIT_HIDE_HOST_WORK)
            call->start.lanes[i] = min64(
                call->start.lanes[i], last->lanes[i] + without_host_work(replay, &replay->lanes[i],
                                                                         last->recorded, start));
    shorten_with_other_thread(replay, call->visit.call, last->recorded, start, &call->start,
                              last->lanes);
}

/*
 * A launch that blocked on a full queue was waiting for the GPU, which the replay does by itself.
 */
static int64_t own_duration(const struct replay *replay, const struct replayed_call *call)
{
    const struct call *recorded = call->visit.call;
    const struct operation *operation = visit_operation(replay->timeline, &call->visit);
    int64_t duration = call->end.recorded - call->start.recorded,
            usual = replay->timeline->host->median_launch;
    bool queue_was_full = operation && call->visit.kind.class == CALL_LAUNCH &&
                          duration > 3 * usual + 5 * MICROSECOND && !(call->facts & FACT_LOADS) &&
                          (operation->start - recorded->end) / 100 > duration;
    return queue_was_full ? usual : duration;
}

static int64_t duration_with(const struct replay *replay, const struct replayed_call *call,
                             unsigned edits, int64_t duration)
{
    const struct call *recorded = call->visit.call;
    if (edits & EDIT_GRAPH_HEAD)
        return GRAPH_LAUNCH_TIME;
    if (edits & EDIT_GRAPH_AGAIN)
        return min64(duration, GRAPH_LAUNCH_TIME);
    if (edits & EDIT_DROP_CALL)
        return 0;
    if (!(edits & EDIT_SKIP_LOADING))
        return duration;
    const struct host_index *host = replay->timeline->host;
    if (host_call_cause(host, call->visit.index) == CAUSE_LOADING)
        return 0;
    /* Not all of a first launch's extra time lies inside its loading records. */
    if (call->visit.kind.class == CALL_LAUNCH)
        return min64(duration, host->quick_launch);
    return max64(0, duration - host_inset_time(host, recorded->thread, recorded->start,
                                               recorded->end, CAUSE_LOADING));
}

static void end_call(const struct replay *replay, struct replayed_call *call)
{
    int64_t duration = own_duration(replay, call);
    const struct trace_facts *facts = &replay->trace->facts;
    int64_t tracing = facts->call_cost +
                      (visit_operation(replay->timeline, &call->visit) ? facts->operation_cost : 0);
    for (size_t i = 0; i < replay->count; i++) {
        unsigned edits = call->edits[i];
        call->end.lanes[i] =
            call->start.lanes[i] +
            (edits ? duration_with(replay, call, edits, duration) : duration) -
            ((edits & (EDIT_UNTRACE | EDIT_DROP_CALL)) == EDIT_UNTRACE ? tracing : 0);
    }
    if (host_is_stalled(replay->timeline->host, call->visit.call))
        shorten_with_other_thread(replay, call->visit.call, call->start.recorded,
                                  call->end.recorded, &call->end, call->start.lanes);
}

/* Links are in order of call, and so, mostly, are the visits. */
static struct link link_of(struct replay *replay, const struct replayed_call *call)
{
    const struct trace *trace = replay->trace;
    const struct link *link =
        replay->next_link < trace->links.count ? &trace->links.items[replay->next_link] : NULL;
    if (!link || link->call != call->visit.index)
        link = trace_link_of(trace, call->visit.index);
    if (!link)
        return (struct link){.stream_id = NONE, .event_id = NONE};
    replay->next_link = (size_t)(link - trace->links.items) + 1;
    return *link;
}

/* The stream that the call names; where the trace does not say, the one its actor used last. */
static struct stream_state *named_stream(struct replay *replay, const struct replayed_call *call,
                                         struct link link)
{
    const uint32_t key[] = {call_process(replay->trace, call->visit.call), link.stream_id};
    if (link.stream_id != NONE)
        return TABLE_ROW(&replay->streams, &key);
    uint32_t last = replay->actors[call->visit.actor].stream;
    return last ? &replay->streams.items[last - 1] : NULL;
}

static struct moment *named_event(struct replay *replay, const struct replayed_call *call,
                                  struct link link)
{
    const uint32_t key[] = {call_process(replay->trace, call->visit.call), link.event_id};
    return link.event_id != NONE ? &TABLE_ROW(&replay->events, &key)->done
                                 : &replay->actors[call->visit.actor].event;
}

/* What a wait costs beyond the work's end stays with it, unless an edit removes that too. */
static void wait_for(const struct replay *replay, struct replayed_call *call,
                     const struct moment *work, const struct stream_state *stream)
{
    bool waits = work && work->known && work->recorded <= call->end.recorded + CLOCK_SLACK;
    int64_t tail = call->end.recorded -
                   (waits ? max64(call->start.recorded, work->recorded) : call->start.recorded);
    for (size_t i = 0; i < replay->count; i++) {
        unsigned edits = call->edits[i];
        int64_t start = call->start.lanes[i], own = tail;
        if ((edits & EDIT_KEEP_POOL) || (stream && stream->held_by_callback &&
                                         (stream->callback_edits[i] & EDIT_DROP_CALLBACK)))
            own = min64(tail, WAKE_UP_TIME);
        if (edits & EDIT_DROP_CALL)
            call->end.lanes[i] = start;
        else if (edits & EDIT_DROP_WAIT)
            call->end.lanes[i] =
                start + (call->facts & FACT_RELEASES ? max64(0, own - WAKE_UP_TIME) : 0);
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
    if (call->visit.kind.class == CALL_EVENT_RECORD) {
        struct moment *event = named_event(replay, call, link);
        event->known = false;
        if (stream)
            moment_raise(replay, event, &stream->ready);
    } else if (call->visit.kind.class == CALL_STREAM_WAIT) {
        if (link.stream_id != NONE && link.event_id != NONE)
            moment_raise(replay, &stream->ready, named_event(replay, call, link));
        else
            replay->lacks_edges |= (call->facts & FACT_IN_WINDOW) != 0;
    } else if (stream) {
        moment_raise(replay, &stream->ready, &call->start);
        stream->held_by_callback = true;
        stream->callback_edits = call->edits;
    }
}

static void apply_call(struct replay *replay, struct replayed_call *call)
{
    struct call_kind kind = call->visit.kind;
    const struct actor_state *actor = &replay->actors[call->visit.actor];
    if (visit_operation(replay->timeline, &call->visit))
        replay_operations(replay, call);
    else if (call->facts & FACT_CAPTURED)
        return;
    else if (kind.class == CALL_SYNC_DEVICE ||
             (kind.class == CALL_FREE && (kind.flags & CALL_MAY_BLOCK)))
        wait_for(replay, call, &replay->processes[call_process(replay->trace, call->visit.call)],
                 actor->stream ? &replay->streams.items[actor->stream - 1] : NULL);
    else if (kind.class == CALL_SYNC_STREAM || kind.class == CALL_SYNC_EVENT)
        wait_for_named(replay, call, kind.class == CALL_SYNC_EVENT);
    else if (call->facts & FACT_SPINS)
        wait_for_named(replay, call,
                       strstr(call_name(replay->trace, call->visit.call), "Event") != NULL);
    else if (kind.class == CALL_EVENT_RECORD || kind.class == CALL_STREAM_WAIT ||
             kind.class == CALL_HOST_FUNCTION)
        order_streams(replay, call);
}

static void run_call(struct replay *replay, struct replayed_call *call)
{
    struct actor_state *actor = &replay->actors[call->visit.actor];
    call->facts = replay->model->facts[call->visit.index];
    call->edits = edits_of(replay, call->visit.index);
    if (!actor->end.known)
        begin_actor(replay, actor, call);
    /* A run of polls is replayed as one wait, from the first's start to the last's end. */
    if (!actor->spinning)
        actor->spin_start = call->visit.call->start;
    actor->spinning = call->facts & FACT_SPINS_ON;
    if (actor->spinning)
        return;
    start_call(replay, actor, call, actor->spin_start);
    call->end.recorded = call->visit.call->end;
    end_call(replay, call);
    apply_call(replay, call);
    actor->end.recorded = call->end.recorded;
    memcpy(actor->end.lanes, call->end.lanes, replay->count * sizeof(int64_t));
    replay->last_actors[call_process(replay->trace, call->visit.call)] = call->visit.actor + 1;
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

static struct interval hidden_by(const struct replay *replay, const struct variant *variant)
{
    const struct iterations *iterations = replay->model->iterations;
    for (size_t change = 0; change < replay->plan->change_count; change++) {
        if (!(replay->plan->used[change] & EDIT_HIDE_HOST_WORK))
            continue;
        if (variant->in_window & CHANGE(change))
            return (struct interval){INT64_MIN, INT64_MAX};
        if (variant->in_iterations & CHANGE(change))
            return (struct interval){iterations->host_start,
                                     ARRAY_LAST(&iterations->steady.list)->end};
    }
    return (struct interval){0};
}

/* Host work in the scope may lie before a call that is outside it. */
static unsigned edits_in(const struct plan *plan, uint32_t row, const struct variant *variant)
{
    unsigned scope = plan_scope(plan, row);
    unsigned in_window = plan_edits(plan, row, variant->in_window) | variant->everywhere,
             in_iterations = plan_edits(plan, row, variant->in_iterations);
    return (scope & FACT_IN_WINDOW ? in_window : 0) | (scope & FACT_STEADY ? in_iterations : 0) |
           ((in_window | in_iterations) & EDIT_HIDE_HOST_WORK);
}

static void prepare_lanes(struct replay *replay, const struct variant *variants)
{
    const struct plan *plan = replay->plan;
    unsigned all = 0;
    for (size_t i = 0; i < replay->count; i++) {
        replay->lanes[i] = (struct lane){&variants[i], hidden_by(replay, &variants[i])};
        for (uint32_t row = 0; row < plan->changes.count; row++)
            all |= replay->edits[row * replay->count + i] = edits_in(plan, row, &variants[i]);
    }
    if (all & EDIT_HIDE_COPY)
        replay->copy_share = replay_copy_share(replay);
}

static struct replay_outcome run_lanes(const struct model *model, const struct plan *plan,
                                       struct variant *variants, size_t count)
{
    const struct trace *trace = model->trace;
    struct replay replay = {model,
                            plan,
                            model->timeline,
                            trace,
                            .count = count,
                            .edits = allocate(plan->changes.count * count, sizeof(unsigned)),
                            .stream_states = allocate(trace->streams.count, sizeof(uint32_t)),
                            .actors = allocate(trace->threads.count, sizeof(struct actor_state)),
                            .processes = allocate(trace->processes.count, sizeof(struct moment)),
                            .last_actors = allocate(trace->processes.count, sizeof(uint32_t)),
                            .last_launcher = NONE};
    prepare_lanes(&replay, variants);
    int64_t end = ARRAY_LAST(&model->timeline->window.list)->end;
    struct replayed_call call = {.start.known = true, .end.known = true};
    while (schedule_next(&model->schedule, &call.visit) && call.visit.call->start < end)
        run_call(&replay, &call);
    end_on_host(&replay, end);
    for (size_t i = 0; i < count; i++)
        variants[i].end = replay.window_end.known ? replay.window_end.lanes[i] : end;
    table_deinit(&replay.streams);
    table_deinit(&replay.events);
    free(replay.edits);
    free(replay.stream_states);
    free(replay.actors);
    free(replay.processes);
    free(replay.last_actors);
    return (struct replay_outcome){replay.window_end.known ? replay.window_end.recorded : end,
                                   replay.lacks_edges};
}

struct replay_outcome replay(const struct model *model, const struct plan *plan,
                             struct variant *variants, size_t count)
{
    struct replay_outcome outcome = {0};
    for (size_t first = 0; first < count; first += MAX_LANES)
        outcome = run_lanes(model, plan, variants + first,
                            count - first < MAX_LANES ? count - first : MAX_LANES);
    return outcome;
}
