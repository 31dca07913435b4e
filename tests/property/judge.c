/* scenario_judge: slow, plain, and sharing no code with the analyzers. */
#include "scenario.h"

enum { CAP = 40 * TICK, UNSEEN = 10 * TICK };

static bool covers(const struct event *event, enum event_kind kind, int64_t time)
{
    return event->kind == kind && event->start <= time && time < event->end;
}

static bool is_busy(const struct scenario *scenario, int64_t time)
{
    ARRAY_EACH (event, &scenario->events)
        if (covers(event, EVENT_OPERATION, time))
            return true;
    return false;
}

/* Of operations that tie, by start, end, correlation id, process and stream. */
static bool is_earlier(const struct event *a, const struct event *b)
{
    const int64_t keys[][2] = {{a->start, b->start},
                               {a->end, b->end},
                               {a->correlation, b->correlation},
                               {a->thread / 2, b->thread / 2},
                               {a->stream, b->stream}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1];
    return false;
}

struct hole {
    const struct event *before, *after, *launch;
    bool late, in_one_launch;
    int64_t queued_from;
};

static struct hole hole_at(const struct scenario *scenario, int64_t time)
{
    struct hole hole = {0};
    ARRAY_EACH (event, &scenario->events) {
        if (event->kind == EVENT_OPERATION && event->start > time &&
            (!hole.after || is_earlier(event, hole.after)))
            hole.after = event;
        if (event->kind == EVENT_OPERATION && event->end <= time &&
            (!hole.before || event->end > hole.before->end ||
             (event->end == hole.before->end && is_earlier(hole.before, event))))
            hole.before = event;
    }
    if (hole.before && hole.after && hole.after->launch >= 0) {
        hole.launch = &scenario->events.items[hole.after->launch];
        hole.late = hole.launch->end > hole.before->end;
        hole.in_one_launch = hole.before->launch == hole.after->launch;
        hole.queued_from = max64(hole.before->end, min64(hole.launch->end, hole.after->start));
    }
    return hole;
}

/* The least delay that 95% of the like gaps under the cap do not exceed. */
static int64_t usual_delay(const struct hole *holes, size_t count, const struct hole *like)
{
    for (int64_t usual = 0;; usual += TICK) {
        int64_t samples = 0, within = 0;
        for (const struct hole *hole = holes; hole < holes + count; hole++) {
            if (!hole->launch || hole->after->held || hole->late != like->late ||
                hole->after->operation != like->after->operation ||
                (!hole->late &&
                 (hole->in_one_launch || hole->before->operation != like->before->operation)))
                continue;
            samples += hole->after->start - hole->queued_from <= CAP;
            within += hole->after->start - hole->queued_from <= usual;
        }
        if (100 * within >= 95 * samples)
            return samples ? usual : UNSEEN;
    }
}

static enum cause cause_on_host(const struct scenario *scenario, int thread, int64_t time)
{
    bool tracer = false, loading = false;
    enum cause cause = CAUSE_HOST;
    ARRAY_EACH (event, &scenario->events) {
        if (event->thread != thread)
            continue;
        tracer |= covers(event, EVENT_INSET, time) && event->cause == CAUSE_TRACER;
        loading |= covers(event, EVENT_INSET, time) && event->cause == CAUSE_LOADING;
        if (covers(event, EVENT_CALL, time))
            cause = event->cause;
    }
    return tracer ? CAUSE_TRACER : loading ? CAUSE_LOADING : cause;
}

/* When the first operation of the call at `index` starts, or -1 if it has none. */
static int64_t work_start(const struct scenario *scenario, size_t index)
{
    ARRAY_EACH (event, &scenario->events)
        if (event->kind == EVENT_OPERATION && event->launch == (int)index)
            return event->start;
    return -1;
}

/* By when the work of the call at `index` was over, going by its thread's later calls. */
static int64_t over_by(const struct scenario *scenario, size_t index)
{
    const struct event *events = scenario->events.items;
    for (size_t i = index + 1; i < scenario->events.count; i++) {
        if (events[i].kind != EVENT_CALL || events[i].thread != events[index].thread)
            continue;
        if (events[i].cause == CAUSE_SYNC)
            return events[i].end;
        if (work_start(scenario, i) >= 0)
            return work_start(scenario, i);
    }
    return INT64_MAX;
}

static bool unrecorded_work_may_run(const struct scenario *scenario, int64_t time)
{
    for (size_t i = 0; i < scenario->events.count; i++) {
        const struct event *call = &scenario->events.items[i];
        if (call->kind == EVENT_CALL && call->start <= time &&
            (strstr(call->api, "LaunchKernel") || strstr(call->api, "GraphLaunch")) &&
            work_start(scenario, i) < 0 && time < over_by(scenario, i))
            return true;
    }
    return false;
}

static enum cause cause_at(const struct scenario *scenario, const struct hole *hole, int64_t usual,
                           int64_t time)
{
    ARRAY_EACH (event, &scenario->events)
        if (event->kind == EVENT_LOSS && event->start < hole->after->start &&
            event->end > hole->before->end)
            return CAUSE_UNKNOWN;
    if (!hole->launch || unrecorded_work_may_run(scenario, time))
        return CAUSE_UNKNOWN;
    if (time < hole->queued_from)
        return cause_on_host(scenario, hole->launch->thread, time);
    if (hole->after->held)
        return CAUSE_CALLBACK;
    return hole->in_one_launch || time - hole->queued_from < usual ? CAUSE_LAUNCH : CAUSE_QUEUED;
}

int64_t scenario_judge(const struct scenario *scenario, int64_t causes[CAUSE_COUNT])
{
    int64_t first = INT64_MAX, last = 0, busy = 0;
    ARRAY_EACH (event, &scenario->events)
        if (event->kind == EVENT_OPERATION) {
            first = min64(first, event->start);
            last = max64(last, event->end);
        }
    CLEANUP(array_deinit) ARRAY(struct hole) holes = {0};
    for (int64_t time = first; time < last; time += TICK) {
        busy += is_busy(scenario, time) ? TICK : 0;
        if (!is_busy(scenario, time) && is_busy(scenario, time - TICK))
            *ARRAY_PUSH(&holes) = hole_at(scenario, time);
    }
    ARRAY_EACH (hole, &holes) {
        int64_t usual = hole->launch ? usual_delay(holes.items, holes.count, hole) : 0;
        for (int64_t time = hole->before->end; time < hole->after->start; time += TICK)
            causes[cause_at(scenario, hole, usual, time)] += TICK;
    }
    return busy;
}
