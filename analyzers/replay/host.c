/* The host's own time: between calls, and inside those that wait for nothing. */
#include "analyzers/timeline/vendor.h"
#include "pass.h"

/* The edits that take a slow call's own time away. */
enum {
    SHORTENS_CALL =
        EDIT_DROP_CALL | EDIT_KEEP_POOL | EDIT_SKIP_LOADING | EDIT_GRAPH_HEAD | EDIT_GRAPH_AGAIN,
};

/* A slow launch whose work starts this many times later than the launch took met a full queue. */
enum { SLOW_LAUNCH_FACTOR = 3, FULL_QUEUE_FACTOR = 100 };
#define SLOW_LAUNCH_MARGIN (5 * MICROSECOND)

/*
 * Host work under a busy GPU is innocent. What goes is the part in which the GPU idled, and enough
 * more for the next launch to arrive in time.
 */
static int64_t hidden_between(struct pass *pass, const struct lane *lane, int64_t start,
                              int64_t end)
{
    const struct timeline *timeline = pass->timeline;
    int64_t from = max64(start, lane->hidden.start), until = min64(end, lane->hidden.end);
    if (end - start < HOST_STRETCH || from >= until)
        return 0;
    int64_t length = intervals_overlap(&timeline->window, from, until);
    int64_t idle = length - timeline_busy_in(timeline, &pass->host_cursor, from, until);
    int64_t launch =
        queue_of(pass)->median_launch + pass->model->dispatch->latency[OP_KERNEL].typical;
    int64_t all = idle + min64(length - idle, min64(idle, launch));
    int64_t middle = from + (until - from) / 2;
    /* The middle may lie in a hole of the window, between two steps. */
    const struct intervals *steps = &pass->model->iterations->steady;
    bool steady = lane->hidden.start > INT64_MIN ||
                  (steps->list.count && steps->list.items[0].start <= middle &&
                   middle < ARRAY_LAST(&steps->list)->end);
    return lane->hidden_share[steady] >= 1 ? all
                                           : (int64_t)((double)all * lane->hidden_share[steady]);
}

static uint32_t next_holder(struct pass *pass, const struct call *call, int64_t start, int64_t end)
{
    const struct host_index *host = pass->timeline->host;
    struct holders *holders = pass->holders;
    if (host->facts.calling_threads[call_process(pass->trace, call)] < 2)
        return NONE;
    if (pass->next_holder == holders->answers.count)
        *ARRAY_PUSH(&holders->answers) = host_holding_call(host, call->thread, start, end);
    return holders->answers.items[pass->next_holder++];
}

/* If the stretch ends as a slow call on another thread returns, it goes when that call does. */
static void shorten_with_other_thread(struct pass *pass, const struct call *call, int64_t start,
                                      struct moment *moment, const int64_t *floor)
{
    int64_t end = moment->recorded;
    uint32_t other = next_holder(pass, call, start, end);
    if (other == NONE)
        return;
    const struct call *slow = &pass->trace->calls.items[other];
    int64_t covered = min64(end, slow->end) - max64(start, slow->start);
    for (size_t i = 0; i < pass->count; i++)
        if (edits_of(pass, other)[i] & SHORTENS_CALL) {
            int64_t gone = max64(0, min64(covered, moment->lanes[i] - floor[i]));
            moment->lanes[i] -= gone;
            pass->lanes[i].guessed += gone;
        }
}

/* A thread's first call keeps its distance from the last start or return in its process. */
static void begin_actor(struct pass *pass, const struct replayed_call *call, int64_t start)
{
    struct actor_state *actor = &pass->actors[call->visit.actor];
    uint32_t last = pass->last_actors[timeline_process_of(pass->timeline, call->visit.call)];
    const struct actor_state *other = last ? &pass->actors[last - 1] : NULL;
    const struct moment *mark = !other                        ? NULL
                                : other->end.recorded > start ? &other->start
                                                              : &other->end;
    actor->end.known = true;
    actor->end.recorded = mark ? start : min64(start, pass->timeline->window.list.items[0].start);
    for (size_t i = 0; i < pass->count; i++)
        actor->end.lanes[i] = actor->end.recorded + (mark ? mark->lanes[i] - mark->recorded : 0);
}

/* The prices are estimates. What the tracer recorded of its own time comes on top of them. */
static void find_tracing(struct pass *pass, struct replayed_call *call, int64_t start,
                         int64_t host_time)
{
    struct actor_state *actor = &pass->actors[call->visit.actor];
    const struct call *recorded = call->visit.call;
    call->tracing = tracing_cost_of(&pass->model->tracing, &actor->tracing, &call->visit, host_time,
                                    call->facts & FACT_CAPTURED);
    if (!(call->facts & FACT_NEAR_TRACER))
        return;
    const struct host_index *host = pass->timeline->host;
    call->tracing.before +=
        host_inset_time(host, recorded->thread, actor->end.recorded, start, CAUSE_TRACER);
    call->tracing.inside +=
        host_inset_time(host, recorded->thread, start, recorded->end, CAUSE_TRACER);
}

void host_start_call(struct pass *pass, struct replayed_call *call, int64_t recorded_start)
{
    const struct moment *last = &pass->actors[call->visit.actor].end;
    if (!last->known)
        begin_actor(pass, call, recorded_start);
    int64_t host_time = recorded_start - last->recorded;
    int64_t loading = call->facts & FACT_FOLLOWS_LOADING
                          ? host_inset_time(pass->timeline->host, call->visit.call->thread,
                                            last->recorded, recorded_start, CAUSE_LOADING)
                          : 0;
    int64_t earliest = earliest_in(&pass->timeline->window, recorded_start);
    const struct host_index *host = pass->timeline->host;
    int64_t without_cpu = cpu_wait_in(pass, call, last->recorded, recorded_start);
    int64_t blocked =
        pass->all_edits & EDIT_DROP_BLOCK
            ? samples_time(&host->samples, host_master_of(host, call->visit.call->thread),
                           last->recorded, recorded_start, BOTTLENECK_GPU)
            : 0;
    bool is_paced = pass->model->paced_by && pass->model->paced_by[call->visit.index];
    if (pass->all_edits & EDIT_UNTRACE)
        find_tracing(pass, call, recorded_start, host_time - loading);
    call->start.recorded = recorded_start;
    for (size_t i = 0; i < pass->count; i++) {
        unsigned edits = call->edits[i];
        int64_t own = edits & EDIT_DROP_HOST_TIME ? 0 : host_time - loading;
        int64_t gone = (edits & EDIT_GET_CPU ? without_cpu : 0) +
                       (edits & EDIT_DROP_BLOCK ? blocked : 0) +
                       (edits & EDIT_UNTRACE ? call->tracing.before : 0);
        own -= gone ? max64(0, min64(own, gone)) : 0;
        if (edits & EDIT_HIDE_HOST_WORK)
            own -= max64(0, min64(own, hidden_between(pass, &pass->lanes[i], last->recorded,
                                                      recorded_start)));
        call->start.lanes[i] =
            max64(earliest, last->lanes[i] + own + (edits & EDIT_SKIP_LOADING ? 0 : loading));
        if (is_paced && !(edits & EDIT_FEED))
            call->start.lanes[i] = max64(call->start.lanes[i], recorded_start);
    }
    if (host_time >= NOTICEABLE)
        shorten_with_other_thread(pass, call->visit.call, last->recorded, &call->start,
                                  last->lanes);
}

/* A launch that met a full queue was waiting for the GPU, which the replay does by itself. */
static int64_t own_duration(const struct pass *pass, const struct replayed_call *call)
{
    const struct operation *operation = visit_operation(pass->timeline, &call->visit);
    int64_t duration = call->end.recorded - call->start.recorded,
            usual = queue_of(pass)->median_launch;
    bool queue_was_full = operation && call->visit.kind.class == CALL_LAUNCH &&
                          duration > SLOW_LAUNCH_FACTOR * usual + SLOW_LAUNCH_MARGIN &&
                          !(call->facts & FACT_LOADS) &&
                          (operation->start - call->end.recorded) / FULL_QUEUE_FACTOR > duration;
    return queue_was_full ? usual : duration;
}

int64_t host_loading_in(const struct pass *pass, const struct replayed_call *call)
{
    const struct host_index *host = pass->timeline->host;
    const struct call *recorded = call->visit.call;
    if (!(call->facts & FACT_LOADS))
        return 0;
    if (host_call_cause(host, call->visit.index) == CAUSE_LOADING)
        return recorded->end - recorded->start;
    /* Not all of a first launch's extra time lies inside its loading records. */
    if (call->visit.kind.class == CALL_LAUNCH)
        return max64(0, recorded->end - recorded->start - queue_of(pass)->quick_launch);
    return host_inset_time(host, recorded->thread, recorded->start, recorded->end, CAUSE_LOADING);
}

static int64_t duration_with(const struct pass *pass, unsigned edits, int64_t duration)
{
    if (edits & EDIT_GRAPH_HEAD)
        return GRAPH_LAUNCH_TIME;
    if (edits & EDIT_GRAPH_AGAIN)
        return min64(duration, GRAPH_LAUNCH_TIME);
    if (edits & EDIT_DROP_CALL)
        return 0;
    /* With nothing to stage or to wait for, a copy is as quick as a launch. */
    return edits & (EDIT_PIN | EDIT_DROP_WAIT) ? min64(duration, queue_of(pass)->quick_launch)
                                               : duration;
}

void host_end_call(struct pass *pass, struct replayed_call *call)
{
    call->end.recorded = call->visit.call->end;
    int64_t loading = host_loading_in(pass, call), own = own_duration(pass, call) - loading;
    int64_t with_cpu =
        own -
        max64(0, min64(own, cpu_wait_in(pass, call, call->start.recorded, call->end.recorded)));
    for (size_t i = 0; i < pass->count; i++) {
        unsigned edits = call->edits[i];
        int64_t duration = own + loading;
        if (edits)
            duration = duration_with(pass, edits, edits & EDIT_GET_CPU ? with_cpu : own) +
                       (edits & EDIT_SKIP_LOADING ? 0 : loading);
        /* A graph's launch gets the time that it takes untraced. */
        if ((edits & (EDIT_UNTRACE | EDIT_GRAPH_HEAD)) == EDIT_UNTRACE)
            duration -= max64(0, min64(duration, call->tracing.inside));
        call->end.lanes[i] = call->start.lanes[i] + duration;
    }
    if (host_is_stalled(pass->timeline->host, call->visit.call))
        shorten_with_other_thread(pass, call->visit.call, call->start.recorded, &call->end,
                                  call->start.lanes);
}

void host_end_span(struct pass *pass, int64_t end)
{
    if ((pass->last_launcher == NONE && pass->timeline->count) ||
        (pass->span_end.known && pass->span_end.recorded >= end))
        return;
    struct moment host = {.known = true, .recorded = pass->span->list.items[0].start};
    for (size_t i = 0; i < pass->count; i++)
        host.lanes[i] = host.recorded;
    if (pass->last_launcher != NONE)
        host = pass->actors[pass->last_launcher].end;
    for (size_t i = 0; i < pass->count; i++)
        host.lanes[i] +=
            end - host.recorded - hidden_between(pass, &pass->lanes[i], host.recorded, end);
    host.recorded = end;
    moment_raise(pass, &pass->span_end, &host);
}
