#include "plan.h"

#include "src/trace/call_names.h"

enum {
    LEAST_GRAPH_OPERATIONS = 4,
    LEAST_TINY_COPIES = 4,
    LEAST_PINNED_SAMPLE = 1 << 20, /* bytes: a smaller copy shows latency, not bandwidth */
};
#define SHORT_OPERATION (100 * MICROSECOND)
#define SLOW_QUERY (5 * MICROSECOND)
#define LONGEST_ABSORBED MILLISECOND

/* Calls that are marked together, once it is known that there are enough of them. */
struct run {
    ARRAY(uint32_t) calls;
    size_t operations, marked; /* `marked`: how many of the calls to mark */
    int64_t work;
    enum direction direction;
};

struct actor {
    bool started, capturing, built_graph, freed_to_pool, freed_last;
    int64_t end, dense_since;
    struct run graph, copies;
};

struct planner {
    struct plan *plan;
    const struct timeline *timeline;
    struct actor *actors;
    bool *is_slow_api;
};

static void end_run(struct planner *planner, struct run *run, bool worthwhile, enum fix fix)
{
    for (size_t i = 0; worthwhile && i < run->marked; i++)
        planner->plan->marks[run->calls.items[i]] |=
            FIX_BIT(fix) | (fix == FIX_USE_GRAPH && i == 0 ? MARK_GRAPH_HEAD : 0);
    run->calls.count = run->operations = run->marked = 0;
    run->work = 0;
}

static void end_graph(struct planner *planner, struct run *run)
{
    bool worthwhile = run->operations >= LEAST_GRAPH_OPERATIONS &&
                      run->work <= (int64_t)run->operations * SHORT_OPERATION;
    end_run(planner, run, worthwhile, FIX_USE_GRAPH);
}

static void end_copies(struct planner *planner, struct run *run)
{
    end_run(planner, run, run->operations >= LEAST_TINY_COPIES, FIX_BATCH_COPIES);
}

static bool is_incidental(const struct planner *planner, const struct step *step)
{
    enum call_class class = step->kind.class;
    return class == CALL_TRIVIAL || class == CALL_EVENT_RECORD || class == CALL_STREAM_WAIT ||
           ((class == CALL_OTHER || class == CALL_QUERY || class == CALL_POLL) &&
            !planner->is_slow_api[step->call->api]);
}

static bool can_capture(const struct planner *planner, const struct step *step,
                        const struct operation *operation)
{
    const struct operation_type *type = operation_type(planner->timeline->trace, operation);
    if (step->kind.class == CALL_COPY)
        return (step->kind.flags & CALL_ASYNC) && type->direction != COPY_TO_HOST &&
               !is_pageable_copy(type);
    return step->kind.class == CALL_LAUNCH && !(step->kind.flags & CALL_GRAPH);
}

/* A pause among many launches is a framework's own overhead, which a graph would drop too. */
static void plan_graph(struct planner *planner, struct actor *actor, const struct step *step,
                       int64_t delay)
{
    struct run *run = &actor->graph;
    const struct operation *operation = step_operation(planner->timeline, step);
    if (delay >= HOST_STRETCH &&
        (delay > LONGEST_ABSORBED || delay > actor->end - actor->dense_since))
        end_graph(planner, run);
    if (operation && can_capture(planner, step, operation)) {
        if (run->calls.count == 0)
            actor->dense_since = step->call->start;
        *ARRAY_PUSH(&run->calls) = step->index;
        run->marked = run->calls.count;
        run->operations++;
        run->work += operation->end - operation->start;
    } else if (!is_incidental(planner, step)) {
        end_graph(planner, run);
    } else if (run->calls.count) {
        *ARRAY_PUSH(&run->calls) = step->index;
    }
}

/* All but the last copy of a run go, with the waits between them; the last stands for the batch. */
static void plan_copies(struct planner *planner, struct actor *actor, const struct step *step,
                        int64_t delay)
{
    struct run *run = &actor->copies;
    const struct operation *operation = step_operation(planner->timeline, step);
    enum direction direction =
        operation ? operation_type(planner->timeline->trace, operation)->direction : COPY_UNKNOWN;
    bool tiny = operation && step->kind.class == CALL_COPY && operation->amount <= SMALL_COPY_BYTES;
    bool between = call_is_sync(step->kind.class) || is_incidental(planner, step);
    if (delay >= HOST_STRETCH || (tiny ? direction != run->direction : !between))
        end_copies(planner, run);
    if (tiny) {
        run->direction = direction;
        run->marked = run->calls.count;
        run->operations++;
    }
    if (tiny || (between && run->calls.count))
        *ARRAY_PUSH(&run->calls) = step->index;
}

static unsigned copy_marks(const struct planner *planner, const struct step *step)
{
    const struct operation *operation = step_operation(planner->timeline, step);
    if (!operation)
        return 0;
    const struct trace *trace = planner->timeline->trace;
    const struct operation_type *type = operation_type(trace, operation);
    bool large = operation->amount > SMALL_COPY_BYTES;
    if (large && is_pageable_copy(type))
        return FIX_BIT(FIX_PIN_MEMORY);
    if (large && type->direction != COPY_ON_DEVICE && type->direction != COPY_ON_HOST)
        return FIX_BIT(FIX_OVERLAP_COPIES);
    return copy_blocks(trace, step->call, operation) ? FIX_BIT(FIX_REMOVE_SYNC) : 0;
}

static bool is_poll_after(const struct trace *trace, const struct call *poll,
                          const struct call *previous)
{
    return poll->api == previous->api && poll->thread == previous->thread &&
           (previous->status == CALL_STATUS_NOT_READY ||
            (trace->facts.features & TRACE_NO_STATUS &&
             poll->start - previous->end < 2 * MICROSECOND));
}

/* Polling until the GPU is done is a sync by other means. */
static unsigned poll_marks(const struct trace *trace, const struct step *step)
{
    if (step->index + 1 < trace->calls.count && is_poll_after(trace, step->call + 1, step->call))
        return MARK_SPINNING | FIX_BIT(FIX_REMOVE_SYNC);
    return step->index > 0 && is_poll_after(trace, step->call, step->call - 1)
               ? FIX_BIT(FIX_REMOVE_SYNC)
               : 0;
}

static unsigned allocation_marks(struct planner *planner, struct actor *actor,
                                 const struct step *step, unsigned scope)
{
    bool frees = step->kind.class == CALL_FREE;
    if (!frees && actor->freed_last && (scope & MARK_IN_WINDOW))
        planner->plan->churn[(scope & MARK_STEADY) != 0]++;
    actor->freed_last = frees;
    actor->freed_to_pool |=
        frees && (step->kind.flags & CALL_ASYNC) && planner->plan->pool_releases;
    return FIX_BIT(FIX_REUSE_ALLOCATION);
}

static unsigned own_marks(struct planner *planner, struct actor *actor, const struct step *step,
                          unsigned scope)
{
    if (host_call_cause(planner->timeline->host, step->index) == CAUSE_LOADING)
        return FIX_BIT(FIX_WARM_UP);
    bool releases = actor->freed_to_pool;
    switch (step->kind.class) {
    case CALL_ALLOCATE:
    case CALL_FREE:
        return allocation_marks(planner, actor, step, scope);
    case CALL_SYNC_DEVICE:
    case CALL_SYNC_STREAM:
    case CALL_SYNC_EVENT:
        actor->freed_to_pool = false;
        return FIX_BIT(FIX_REMOVE_SYNC) | (releases ? FIX_BIT(FIX_REUSE_ALLOCATION) : 0);
    case CALL_POLL:
        return poll_marks(planner->timeline->trace, step);
    case CALL_COPY:
        return copy_marks(planner, step);
    case CALL_HOST_FUNCTION:
        return FIX_BIT(FIX_MOVE_CALLBACK);
    case CALL_BEGIN_CAPTURE:
    case CALL_END_CAPTURE:
    case CALL_BUILD_GRAPH:
        actor->built_graph = true;
        return FIX_BIT(FIX_REUSE_GRAPH);
    case CALL_LAUNCH:
        /* A new graph's first launch also uploads it. */
        if (!(step->kind.flags & CALL_GRAPH) || !actor->built_graph)
            return 0;
        actor->built_graph = false;
        return FIX_BIT(FIX_REUSE_GRAPH);
    case CALL_QUERY:
    case CALL_OTHER:
        return planner->is_slow_api[step->call->api] ? FIX_BIT(FIX_CACHE_QUERY) : 0;
    default:
        return 0;
    }
}

static unsigned scope_marks(const struct timeline *timeline, const struct iterations *iterations,
                            const struct step *step)
{
    const struct operation *operation = step_operation(timeline, step);
    if (!intervals_touch(&timeline->window, step->call->start, step->call->end) &&
        !(operation && timeline_in_window(timeline, operation)))
        return 0;
    bool steady = iterations->steady.list.count && step->call->start >= iterations->host_start &&
                  step->call->start < ARRAY_LAST(&iterations->steady.list)->end;
    return MARK_IN_WINDOW | (steady ? MARK_STEADY : 0);
}

static void plan_step(struct planner *planner, const struct iterations *iterations,
                      const struct step *step)
{
    struct actor *actor = &planner->actors[step->actor];
    int64_t delay = actor->started ? step->call->start - actor->end : 0;
    unsigned marks = scope_marks(planner->timeline, iterations, step);
    marks |= own_marks(planner, actor, step, marks);
    if (actor->capturing)
        marks = (marks & ~ALL_FIXES) | FIX_BIT(FIX_REUSE_GRAPH) | MARK_CAPTURING;
    else if (delay >= HOST_STRETCH || !actor->started)
        marks |= FIX_BIT(FIX_OVERLAP_HOST_WORK);
    if (step->kind.class == CALL_BEGIN_CAPTURE || step->kind.class == CALL_END_CAPTURE)
        actor->capturing = step->kind.class == CALL_BEGIN_CAPTURE && step->call->status == 0;
    planner->plan->marks[step->index] = (uint16_t)marks;
    plan_graph(planner, actor, step, delay);
    plan_copies(planner, actor, step, delay);
    actor->end = actor->started ? max64(actor->end, step->call->end) : step->call->end;
    actor->started = true;
}

/* A call that is slow on average, even without its slowest instance, which may be a one-off. */
static bool *find_slow_apis(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    OWNED struct cost {
        int64_t count, total, longest;
    } *costs = allocate(trace->apis.count, sizeof *costs);
    ARRAY_EACH (call, &trace->calls) {
        struct cost *cost = &costs[call->api];
        *cost = (struct cost){cost->count + 1, cost->total + (call->end - call->start),
                              max64(cost->longest, call->end - call->start)};
    }
    bool *slow = allocate(trace->apis.count, sizeof *slow);
    for (size_t api = 0; api < trace->apis.count; api++)
        slow[api] = trace->apis.items[api].kind.class != CALL_POLL && costs[api].count >= 3 &&
                    costs[api].total - costs[api].longest >= (costs[api].count - 1) * SLOW_QUERY;
    return slow;
}

/* Without allocation records, a pool may be releasing; the replay then finds out from its syncs. */
static bool pool_may_release(const struct trace *trace)
{
    bool pooled = false;
    ARRAY_EACH (allocation, &trace->allocations) {
        if (allocation->release_threshold >= 0 && allocation->release_threshold < allocation->bytes)
            return true;
        pooled |= allocation->release_threshold >= 0;
    }
    return !pooled;
}

static void find_pinned_rates(struct plan *plan, const struct timeline *timeline)
{
    double bytes[DIRECTION_COUNT] = {0}, time[DIRECTION_COUNT] = {0};
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (operation->amount < LEAST_PINNED_SAMPLE)
            continue;
        const struct operation_type *type = operation_type(timeline->trace, operation);
        if (type->source == MEMORY_PINNED || type->destination == MEMORY_PINNED) {
            bytes[type->direction] += (double)operation->amount;
            time[type->direction] += (double)(operation->end - operation->start);
        }
    }
    /* What PCIe 5, 4 and 3 carry in practice, by the generation of GPU that brought each. */
    int major = timeline->trace->devices.items[timeline->device].compute_major;
    double all_time = time[COPY_TO_DEVICE] + time[COPY_TO_HOST];
    plan->rate_assumed = all_time <= 0;
    double either = !plan->rate_assumed ? (bytes[COPY_TO_DEVICE] + bytes[COPY_TO_HOST]) / all_time
                    : major >= 9        ? 52
                    : major == 8        ? 25
                                        : 12;
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++)
        plan->pinned_rate[direction] =
            time[direction] > 0 ? bytes[direction] / time[direction] : either;
}

void plan_init(struct plan *plan, const struct schedule *schedule,
               const struct iterations *iterations)
{
    const struct timeline *timeline = schedule->timeline;
    const struct trace *trace = timeline->trace;
    *plan = (struct plan){.marks = allocate(trace->calls.count, sizeof(uint16_t)),
                          .pool_releases = pool_may_release(trace)};
    find_pinned_rates(plan, timeline);
    struct planner planner = {plan, timeline, allocate(trace->threads.count, sizeof(struct actor)),
                              find_slow_apis(timeline)};
    for (struct step step = {0}; schedule_next(schedule, &step);)
        plan_step(&planner, iterations, &step);
    for (struct actor *actor = planner.actors; actor < planner.actors + trace->threads.count;
         actor++) {
        end_graph(&planner, &actor->graph);
        end_copies(&planner, &actor->copies);
        array_deinit(&actor->graph.calls);
        array_deinit(&actor->copies.calls);
    }
    free(planner.actors);
    free(planner.is_slow_api);
    ARRAY_EACH (inset, &timeline->host->insets) {
        uint32_t call = inset->cause == CAUSE_LOADING
                            ? trace_call_begun_by(trace, inset->thread, inset->start)
                            : NONE;
        if (call != NONE && trace->calls.items[call].end > inset->start)
            plan->marks[call] |= FIX_BIT(FIX_WARM_UP);
    }
}

void plan_deinit(struct plan *plan)
{
    free(plan->marks);
}
