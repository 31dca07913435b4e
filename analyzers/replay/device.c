/* When each operation starts and ends. */
#include "analyzers/timeline/vendor.h"
#include "pass.h"

/* From a blocking copy's call to its start, on an idle GPU. */
#define BLOCKING_LATENCY (2 * WAKE_UP_TIME)

/* An operation, and how long after each of its two constraints it starts. */
struct launch {
    const struct operation *operation;
    struct stream_state *stream;
    enum launch_wait wait;
    const struct moment *submitted, *ready;
    struct lags {
        int64_t host, stream;
    } lags, usual;
    bool is_unexplained;
};

static struct lags at_most(struct lags lags, struct lags most)
{
    return (struct lags){min64(lags.host, most.host), min64(lags.stream, most.stream)};
}

/*
 * The constraint that came last keeps its recorded lag. The other's is unseen, so gets the usual.
 */
static void find_lags(struct pass *pass, struct launch *launch)
{
    const struct dispatch *dispatch = pass->model->dispatch;
    int64_t start = launch->operation->start;
    unsigned kind = operation_type(pass->trace, launch->operation)->kind;
    bool blocks = launch->wait == WAITS_FOR_WORK, held = launch->stream->callback_edits;
    struct lags usual = {blocks ? BLOCKING_LATENCY : dispatch->latency[kind].typical,
                         dispatch->between[launch->ready->kind][kind].typical};
    struct lags lags = {start - launch->submitted->recorded,
                        launch->ready->known ? start - launch->ready->recorded : INT64_MAX / 2};
    /* After a launch that came late, a host function may have been over long before. */
    if (held && lags.host <= max64(usual.host, dispatch->latency[kind].usual)) {
        pass->has_doubts = true;
        held = !pass->is_hopeful;
    }
    if (held || lags.stream - usual.stream <= lags.host - usual.host)
        lags.host = min64(lags.host, usual.host);
    else
        lags.stream = min64(lags.stream, usual.stream);
    launch->lags = lags;
    launch->usual = usual;
    launch->is_unexplained = !held && !blocks && max64(lags.host, lags.stream) > DISPATCH_CAP;
}

/* The sign of a wait for an event that has no name: the work starts as another stream's ends. */
static bool follow_other_stream(struct pass *pass, struct launch *launch, struct moment *spare)
{
    enum { MOST_SEARCHED = 256 };
    int64_t start = launch->operation->start;
    for (size_t i = 0; i < pass->streams.count && i < MOST_SEARCHED; i++) {
        const struct moment *other = &pass->streams.items[i].ready;
        if (other != &launch->stream->ready && other->known && other->recorded <= start &&
            start - other->recorded <= DISPATCH_CAP) {
            if (launch->ready != spare)
                *spare = *launch->ready;
            moment_raise(pass, spare, other);
            launch->ready = spare;
            return true;
        }
    }
    return false;
}

/* Work that started late while the GPU was busy waited for that other work, and not for so long. */
static void explain_by_other_work(struct pass *pass, struct launch *launch, struct moment *spare)
{
    int64_t start = launch->operation->start;
    int64_t lag = max64(launch->lags.host, launch->lags.stream);
    int64_t ready = max64(launch->submitted->recorded,
                          launch->ready->known ? launch->ready->recorded : INT64_MIN);
    if (launch->lags.host <= launch->usual.host && launch->lags.stream <= launch->usual.stream)
        return;
    int64_t reach = timeline_reach_before(pass->timeline, &pass->cursor, start);
    if (reach <= ready || (reach > start && lag <= DISPATCH_UNSEEN))
        return;
    /* Behind a host function, the wait may have been for either. */
    if (launch->stream->callback_edits && (!pass->is_hopeful || start - reach > DISPATCH_UNSEEN))
        return;
    if (launch->stream->unnamed_waits != pass->domains[launch->stream->domain].unnamed_waits ||
        pass->model->streams.has_strays) {
        if (follow_other_stream(pass, launch, spare))
            find_lags(pass, launch);
    } else if (start - reach <= DISPATCH_CAP) {
        launch->lags = at_most(launch->lags, launch->usual);
        launch->is_unexplained = false;
    } else {
        launch->lags = at_most(launch->lags, (struct lags){start - reach, start - reach});
    }
}

static struct lags lags_with(const struct launch *launch, unsigned edits, bool is_prompt)
{
    struct lags lags = launch->lags;
    if (is_prompt || ((edits & EDIT_START_PROMPTLY) && !launch->stream->callback_edits))
        lags = at_most(lags, launch->usual);
    else if (launch->is_unexplained || launch->stream->callback_edits)
        return lags;
    if (edits & EDIT_GRAPH_NODE)
        return (struct lags){0, min64(lags.stream, GRAPH_NODE_GAP)};
    return edits & EDIT_GRAPH_HEAD ? (struct lags){GRAPH_LATENCY, lags.stream} : lags;
}

static int64_t duration_with(const struct pass *pass, unsigned edits,
                             const struct operation *operation)
{
    int64_t duration = operation->end - operation->start;
    if (edits & EDIT_DROP_COPY)
        return 0;
    if (edits & EDIT_SPREAD)
        return (int64_t)((double)duration /
                         room_side_by_side(&pass->model->room, pass->timeline, operation));
    int64_t shortened =
        edits & EDIT_HIDE_COPY ? (int64_t)((double)duration * pass->copy_share) : duration;
    if (!(edits & (EDIT_PIN | EDIT_MERGE_COPY)))
        return shortened;
    double rate = pass->model->pinned_rate[operation_type(pass->trace, operation)->direction];
    double pinned = (double)operation->amount / rate + (edits & EDIT_MERGE_COPY ? 0 : COPY_LATENCY);
    return pinned < (double)shortened ? (int64_t)pinned : shortened;
}

static int64_t start_with(const struct pass *pass, const struct replayed_call *call,
                          const struct launch *launch, size_t lane)
{
    unsigned edits = call->edits[lane];
    const unsigned *callback = launch->stream->callback_edits;
    int64_t ready = launch->ready->known ? launch->ready->lanes[lane] : -TIME_LIMIT;
    bool is_held = callback && !(callback[lane] & EDIT_DROP_CALLBACK);
    if (edits & (EDIT_MERGE_COPY | EDIT_DROP_COPY))
        return max64(ready + (is_held ? launch->lags.stream : 0), call->start.lanes[lane]);
    bool is_prompt =
        (callback && !is_held) || (launch->is_unexplained && pass->lanes[lane].only_explained);
    struct lags lags = edits || is_prompt ? lags_with(launch, edits, is_prompt) : launch->lags;
    const struct moment *own = &launch->stream->ready;
    if (launch->ready != own && own->known && ready == own->lanes[lane] &&
        launch->ready->recorded != own->recorded && !launch->is_unexplained && !callback) {
        /* It followed another stream's work, and now follows its own. */
        unsigned kind = operation_type(pass->trace, launch->operation)->kind;
        lags.stream = min64(lags.stream, pass->model->dispatch->between[own->kind][kind].typical);
    }
    /* With the copy before it gone, it no longer changes engines. */
    if (launch->stream->last_edits &&
        (launch->stream->last_edits[lane] & (EDIT_DROP_COPY | EDIT_MERGE_COPY)) &&
        !launch->is_unexplained && !is_held)
        lags.stream =
            min64(lags.stream, pass->model->dispatch->between[OP_KERNEL][OP_KERNEL].typical);
    int64_t submitted = launch->submitted->lanes[lane];
    /* A blocking copy's lag counts from the call's start, and so holds what recording it took. */
    if ((edits & EDIT_UNTRACE) && launch->wait == WAITS_FOR_WORK)
        submitted -= max64(0, min64(call->tracing.inside, lags.host));
    /* An edited copy goes out as a launch does. */
    if (launch->wait != WAITS_FOR_NOTHING && (edits & (EDIT_PIN | EDIT_DROP_WAIT)))
        return max64(call->start.lanes[lane] +
                         min64(queue_of(pass)->quick_launch + LAUNCH_LATENCY,
                               launch->operation->start - call->start.recorded),
                     ready + lags.stream);
    return max64(submitted + lags.host, ready + lags.stream);
}

/* A gap that the span leaves out may shrink or grow, and the span is no shorter for it. */
static void cross_hole(struct pass *pass, const struct operation *operation, const int64_t *starts)
{
    const struct moment *last = &pass->span_end;
    if (pass->span->list.count == 1 || !last->known || last->recorded >= operation->start)
        return;
    size_t part = intervals_find(pass->span, operation->start);
    if (part == pass->span->list.count || pass->span->list.items[part].start != operation->start)
        return;
    for (size_t i = 0; i < pass->count; i++)
        pass->lanes[i].in_holes += operation->start - last->recorded - (starts[i] - last->lanes[i]);
}

static void finish_operation(struct pass *pass, const struct replayed_call *call,
                             const struct operation *operation, const struct moment *end)
{
    struct stream_state *stream = order_stream_of(pass, call->domain, operation);
    order_after(pass, call, stream, end);
    stream->unnamed_waits = pass->domains[call->domain].unnamed_waits;
    stream->last_edits = call->edits;
    if (!intervals_touch(pass->span, operation->start, operation->end))
        return;
    int64_t beyond = operation->end - ARRAY_LAST(&pass->span->list)->end;
    if (beyond <= 0) {
        moment_raise(pass, &pass->span_end, end);
        return;
    }
    struct moment clipped = *end;
    clipped.recorded -= beyond;
    for (size_t i = 0; i < pass->count; i++)
        clipped.lanes[i] -= beyond;
    moment_raise(pass, &pass->span_end, &clipped);
}

/* A graph's nodes, or the parts of one copy, keep their places relative to the first. */
static void run_followers(struct pass *pass, const struct replayed_call *call, struct moment *end)
{
    for (size_t position = call->visit.first_position + 1; position < call->visit.end_position;
         position++) {
        const struct operation *operation = timeline_launched(pass->timeline, position);
        for (size_t i = 0; i < pass->count; i++)
            end->lanes[i] += operation->end - end->recorded;
        end->recorded = operation->end;
        end->kind = operation_type(pass->trace, operation)->kind;
        finish_operation(pass, call, operation, end);
    }
}

/* `unblocked` is when the call would return if it waited for nothing. */
static void return_from_launch(const struct pass *pass, struct replayed_call *call,
                               enum launch_wait wait, const struct moment *unblocked,
                               const struct moment *end)
{
    for (size_t i = 0; i < pass->count; i++) {
        unsigned edits = call->edits[i];
        bool pinned = edits & EDIT_PIN;
        if ((edits & (EDIT_DROP_CALL | EDIT_DROP_WAIT)) ||
            (pinned && (call->visit.kind.flags & CALL_ASYNC)))
            call->end.lanes[i] = unblocked->lanes[i];
        else if (pinned)
            call->end.lanes[i] =
                end->lanes[i] + min64(WAKE_UP_TIME, max64(0, call->end.recorded - end->recorded));
        else if (wait == WAITS_FOR_WORK)
            call->end.lanes[i] =
                max64(call->start.lanes[i], end->lanes[i] + call->end.recorded - end->recorded);
    }
}

void device_run(struct pass *pass, struct replayed_call *call)
{
    const struct operation *operation = visit_operation(pass->timeline, &call->visit);
    struct launch launch = {operation, order_stream_of(pass, call->domain, operation),
                            launch_wait_of(pass->trace, call->visit.call, operation)};
    struct moment spare, unblocked;
    launch.ready = order_before(pass, call, launch.stream, &spare);
    launch.submitted = launch.wait == WAITS_FOR_WORK ? &call->start : &call->end;
    if (launch.wait == WAITS_FOR_NOTHING)
        order_enter_queue(pass, call, launch.stream);
    else
        unblocked = call->end;
    if (launch.wait == WAITS_FOR_STREAM)
        waits_for(pass, call, launch.ready);
    find_lags(pass, &launch);
    bool has_company = pass->model->room.several_streams || pass->by_actor;
    if (has_company)
        explain_by_other_work(pass, &launch, &spare);

    int64_t starts[MAX_LANES] = {0}, earliest = earliest_in(pass->span, operation->start);
    struct moment end = {true, operation->end, {0}, operation_type(pass->trace, operation)->kind};
    for (size_t i = 0; i < pass->count; i++) {
        starts[i] = max64(earliest, start_with(pass, call, &launch, i));
        end.lanes[i] = starts[i] + duration_with(pass, call->edits[i], operation);
    }
    if (has_company)
        engines_admit(pass, call, operation, starts, &end);
    cross_hole(pass, operation, starts);
    uint32_t state = (uint32_t)(launch.stream - pass->streams.items);
    pass->actors[call->visit.actor].stream = state + 1;
    finish_operation(pass, call, operation, &end);
    run_followers(pass, call, &end);
    order_note_queued(pass, &pass->streams.items[state], &end);
    if (launch.wait != WAITS_FOR_NOTHING)
        return_from_launch(pass, call, launch.wait, &unblocked, &end);
    if (call->facts & FACT_IN_WINDOW)
        pass->last_launcher = call->visit.actor;
}
