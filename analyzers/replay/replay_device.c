/* The replay's device side: when each operation starts and ends. */
#include "replay_state.h"

#include "analyzers/timeline/vendor.h"

/* How long after each of its two constraints an operation starts. */
struct lags {
    int64_t host, stream;
    int64_t usual_host, usual_stream;
    bool unexplained;
};

static struct stream_state *state_of(struct replay *replay, uint32_t stream)
{
    if (!replay->stream_states[stream]) {
        const uint32_t key[] = {replay->trace->streams.items[stream].process,
                                replay->trace->streams.items[stream].id};
        replay->stream_states[stream] = TABLE_INTERN(&replay->streams, &key) + 1;
    }
    return &replay->streams.items[replay->stream_states[stream] - 1];
}

/*
 * The constraint that came last keeps its recorded lag. The other's is unseen, so it gets the
 * usual.
 */
static struct lags find_lags(const struct replay *replay, const struct stream_state *stream,
                             const struct operation *operation, int64_t submitted, bool blocks)
{
    unsigned kind = operation_type(replay->trace, operation)->kind;
    struct lags lags = {
        .host = operation->start - submitted,
        .stream = stream->ready.known ? operation->start - stream->ready.recorded : INT64_MAX / 2,
        .usual_host = blocks ? 2 * WAKE_UP_TIME : replay->model->dispatch->latency[kind].typical,
        .usual_stream = replay->model->dispatch->between[stream->last_kind][kind].typical};
    if (stream->held_by_callback ||
        lags.stream - lags.usual_stream <= lags.host - lags.usual_host) {
        lags.host = min64(lags.host, lags.usual_host);
        lags.unexplained = lags.stream > DISPATCH_CAP && !stream->held_by_callback && !blocks;
    } else {
        lags.stream = min64(lags.stream, lags.usual_stream);
        lags.unexplained = lags.host > DISPATCH_CAP && !blocks;
    }
    return lags;
}

/*
 * Work also waits for other streams with no event to say so: for a copy engine, for room on the
 * device, or because of the legacy default stream. The sign is that it starts as another's ends.
 */
static bool wait_for_other_stream(struct replay *replay, struct stream_state *stream,
                                  const struct operation *operation)
{
    enum { MOST_SEARCHED = 256 };
    for (size_t i = 0; i < replay->streams.count && i < MOST_SEARCHED; i++) {
        const struct moment *other = &replay->streams.items[i].ready;
        if (other->known && other->recorded <= operation->start &&
            operation->start - other->recorded <= DISPATCH_CAP) {
            moment_raise(replay, &stream->ready, other);
            return true;
        }
    }
    return false;
}

double replay_copy_share(const struct replay *replay)
{
    const struct timeline *timeline = replay->timeline;
    const struct plan *plan = replay->plan;
    int64_t by_direction[DIRECTION_COUNT] = {0}, all = 0, longest = 0;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++)
        if (operation->amount > SMALL_COPY_BYTES && operation->launch != NONE &&
            timeline_in_window(timeline, operation) &&
            (plan_edits(plan, plan->row_of[operation->launch], ~(change_set)0) & EDIT_HIDE_COPY)) {
            int64_t *total = &by_direction[operation_type(timeline->trace, operation)->direction];
            *total += operation->end - operation->start;
            all += operation->end - operation->start;
            longest = max64(longest, *total);
        }
    int64_t kernels = replay->model->totals.busy - replay->model->totals.copy_only;
    return share_of(max64(0, longest - kernels), all);
}

static int64_t duration_with(const struct replay *replay, unsigned edits,
                             const struct operation *operation)
{
    int64_t duration = operation->end - operation->start;
    if (edits & EDIT_PIN) {
        double rate =
            replay->model->pinned_rate[operation_type(replay->trace, operation)->direction];
        double pinned = (double)operation->amount / rate + COPY_LATENCY;
        return pinned < (double)duration ? (int64_t)pinned : duration;
    }
    return edits & EDIT_HIDE_COPY ? (int64_t)((double)duration * replay->copy_share) : duration;
}

static struct lags lags_with(const struct replay *replay, struct lags lags,
                             const struct replayed_call *call, const struct stream_state *stream,
                             size_t lane)
{
    unsigned edits = call->edits[lane];
    if ((edits & EDIT_START_PROMPTLY) ||
        (stream->held_by_callback && (stream->callback_edits[lane] & EDIT_DROP_CALLBACK)) ||
        (lags.unexplained && replay->lanes[lane].variant->only_explained)) {
        lags.host = min64(lags.host, lags.usual_host);
        lags.stream = min64(lags.stream, lags.usual_stream);
    }
    if (edits & EDIT_GRAPH_NODE) {
        lags.host = 0;
        lags.stream = min64(lags.stream, GRAPH_NODE_GAP);
    } else if (edits & EDIT_GRAPH_HEAD) {
        lags.host = GRAPH_LATENCY;
    }
    return lags;
}

static void finish_operation(struct replay *replay, const struct operation *operation,
                             const struct moment *end)
{
    struct stream_state *stream = state_of(replay, operation->stream);
    moment_raise(replay, &stream->ready, end);
    moment_raise(replay, &replay->processes[stream->process], end);
    stream->last_kind = operation_type(replay->trace, operation)->kind;
    stream->held_by_callback = false;
    if (!timeline_in_window(replay->timeline, operation))
        return;
    int64_t beyond = operation->end - ARRAY_LAST(&replay->timeline->window.list)->end;
    if (beyond <= 0) {
        moment_raise(replay, &replay->window_end, end);
        return;
    }
    struct moment clipped = *end;
    clipped.recorded -= beyond;
    for (size_t i = 0; i < replay->count; i++)
        clipped.lanes[i] -= beyond;
    moment_raise(replay, &replay->window_end, &clipped);
}

/* A graph's nodes, or the parts of one copy, keep their places relative to the first. */
static void run_followers(struct replay *replay, const struct visit *visit, struct moment *end)
{
    for (size_t position = visit->first_position + 1; position < visit->end_position; position++) {
        const struct operation *operation = timeline_launched(replay->timeline, position);
        for (size_t i = 0; i < replay->count; i++)
            end->lanes[i] += operation->end - end->recorded;
        end->recorded = operation->end;
        finish_operation(replay, operation, end);
    }
}

static void return_from_copy(const struct replay *replay, struct replayed_call *call,
                             const struct moment *end)
{
    int64_t tail = call->end.recorded - end->recorded,
            quick = replay->timeline->host->median_launch;
    for (size_t i = 0; i < replay->count; i++) {
        unsigned edits = call->edits[i];
        bool pinned = edits & EDIT_PIN;
        if (edits & EDIT_MERGE_COPY)
            call->end.lanes[i] = call->start.lanes[i];
        else if ((edits & EDIT_DROP_WAIT) || (pinned && (call->visit.kind.flags & CALL_ASYNC)))
            call->end.lanes[i] =
                call->start.lanes[i] + min64(quick, call->end.recorded - call->start.recorded);
        else
            call->end.lanes[i] =
                max64(call->start.lanes[i], end->lanes[i] + (pinned ? WAKE_UP_TIME : tail));
    }
}

void replay_operations(struct replay *replay, struct replayed_call *call)
{
    const struct operation *operation = visit_operation(replay->timeline, &call->visit);
    struct stream_state *stream = state_of(replay, operation->stream);
    bool blocks = copy_blocks(replay->trace, call->visit.call, operation);
    const struct moment *submitted = blocks ? &call->start : &call->end;
    struct lags lags = find_lags(replay, stream, operation, submitted->recorded, blocks);
    if ((lags.unexplained || (blocks && lags.host > DISPATCH_CAP)) &&
        wait_for_other_stream(replay, stream, operation))
        lags = find_lags(replay, stream, operation, submitted->recorded, blocks);

    struct moment end = {.known = true, .recorded = operation->end};
    bool special = lags.unexplained || stream->held_by_callback;
    for (size_t i = 0; i < replay->count; i++) {
        unsigned edits = call->edits[i];
        struct lags own = edits || special ? lags_with(replay, lags, call, stream, i) : lags;
        int64_t ready = stream->ready.known ? stream->ready.lanes[i] : -TIME_LIMIT;
        int64_t start = max64(submitted->lanes[i] + own.host, ready + own.stream);
        if (!edits)
            end.lanes[i] = start + (operation->end - operation->start);
        else if (edits & EDIT_MERGE_COPY)
            end.lanes[i] =
                max64(ready, call->start.lanes[i]) +
                (int64_t)((double)operation->amount / replay->model->pinned_rate[COPY_TO_DEVICE]);
        else
            end.lanes[i] = start + duration_with(replay, edits, operation);
    }
    replay->actors[call->visit.actor].stream = replay->stream_states[operation->stream];
    finish_operation(replay, operation, &end);
    run_followers(replay, &call->visit, &end);
    if (blocks)
        return_from_copy(replay, call, &end);
    if (call->facts & FACT_IN_WINDOW)
        replay->last_launcher = call->visit.actor;
}
