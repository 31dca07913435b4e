#include "model.h"

#include "analyzers/timeline/vendor.h"
#include "pace.h"

/* A smaller copy shows latency, not bandwidth. */
enum { LEAST_PINNED_SAMPLE = 1 << 20 };

struct actor {
    bool capturing, freed_to_pool;
};

static unsigned scope_facts(const struct model *model, const struct visit *visit)
{
    const struct timeline *timeline = model->timeline;
    const struct iterations *iterations = model->iterations;
    const struct operation *operation = visit_operation(timeline, visit);
    if (!intervals_touch(&timeline->window, visit->call->start, visit->call->end) &&
        !(operation && timeline_in_window(timeline, operation)))
        return 0;
    bool steady =
        iterations->steady.list.count && interval_holds(iterations->on_host, visit->call->start);
    return FACT_IN_WINDOW | (steady ? FACT_STEADY : 0);
}

static unsigned poll_facts(const struct host_index *host, uint32_t poll)
{
    if (poll + 1 < host->trace->calls.count && host_polls_again(host, poll + 1))
        return FACT_SPINS | FACT_SPINS_ON;
    return host_polls_again(host, poll) ? FACT_SPINS : 0;
}

static unsigned own_facts(const struct model *model, struct actor *actor, const struct visit *visit)
{
    const struct host_index *host = model->timeline->host;
    struct call_kind kind = visit->kind;
    bool captured = actor->capturing;
    if (kind.class == CALL_BEGIN_CAPTURE || kind.class == CALL_END_CAPTURE)
        actor->capturing = kind.class == CALL_BEGIN_CAPTURE && visit->call->status == 0;
    if (captured)
        return FACT_CAPTURED;
    if (host_call_cause(host, visit->index) == CAUSE_LOADING)
        return FACT_LOADS;
    if (kind.class == CALL_POLL)
        return poll_facts(host, visit->index);
    if (call_is_sync(kind.class) && actor->freed_to_pool) {
        actor->freed_to_pool = false;
        return FACT_RELEASES;
    }
    actor->freed_to_pool |=
        kind.class == CALL_FREE && (kind.flags & CALL_ASYNC) && host->facts.pool_releases;
    return 0;
}

static void find_insets(struct model *model, uint32_t owner)
{
    const struct trace *trace = model->trace;
    const struct host_index *host = model->timeline->host;
    const struct thread *thread = &trace->threads.items[owner];
    for (const struct inset *inset = host_next_inset(host, owner, INT64_MIN); inset;
         inset = host_inset_after(host, inset)) {
        bool loads = inset->cause == CAUSE_LOADING;
        uint32_t call = trace_call_begun_by(trace, owner, inset->start);
        uint32_t next = call == NONE ? thread->first_call : call + 1;
        if (call != NONE && trace->calls.items[call].end > inset->start)
            model->facts[call] |= loads ? FACT_LOADS : FACT_NEAR_TRACER;
        else if (next < thread->end_call)
            model->facts[next] |= loads ? FACT_FOLLOWS_LOADING : FACT_NEAR_TRACER;
    }
}

static void find_facts(struct model *model)
{
    const struct trace *trace = model->trace;
    OWNED struct actor *actors = allocate(model->schedule.actor_count, sizeof *actors);
    for (struct visit visit = {0}; schedule_next(&model->schedule, &visit);)
        model->facts[visit.index] =
            (uint16_t)(scope_facts(model, &visit) | own_facts(model, &actors[visit.actor], &visit));
    ARRAY_EACH (thread, &model->timeline->threads.rows)
        find_insets(model, *thread);
    ARRAY_EACH (index, &model->schedule.borrowed.rows) {
        const struct call *call = &trace->calls.items[*index];
        if (host_inset_time(model->timeline->host, call->thread, call->start, call->end,
                            CAUSE_LOADING))
            model->facts[*index] |= FACT_LOADS;
    }
}

static void find_pinned_rates(struct model *model)
{
    const struct timeline *timeline = model->timeline;
    double bytes[DIRECTION_COUNT] = {0}, time[DIRECTION_COUNT] = {0};
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (operation->amount < LEAST_PINNED_SAMPLE)
            continue;
        const struct operation_type *type = operation_type(model->trace, operation);
        if (type->kind == OP_COPY &&
            (type->source == MEMORY_PINNED || type->destination == MEMORY_PINNED)) {
            bytes[type->direction] += (double)operation->amount;
            time[type->direction] +=
                (double)max64(1, operation->end - operation->start - COPY_LATENCY);
        }
    }
    double all_time = time[COPY_TO_DEVICE] + time[COPY_TO_HOST];
    model->rate_assumed = all_time <= 0;
    double either =
        model->rate_assumed
            ? vendor_link_rate(model->trace, &model->trace->devices.items[timeline->device])
            : (bytes[COPY_TO_DEVICE] + bytes[COPY_TO_HOST]) / all_time;
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++)
        model->pinned_rate[direction] =
            time[direction] > 0 ? bytes[direction] / time[direction] : either;
}

void model_init(struct model *model, const struct timeline *timeline,
                const struct iterations *iterations, const struct dispatch *dispatch,
                struct busy_totals totals)
{
    *model = (struct model){timeline->trace, timeline, iterations,
                            dispatch,        totals,   .facts = host_notes(timeline->host)->facts};
    model->holders = allocate(MOST_PASSES, sizeof *model->holders);
    schedule_init(&model->schedule, timeline);
    streams_init(&model->streams, &model->schedule);
    room_measure(&model->room, timeline, iterations);
    model->tracing = tracing_prices_of(model->trace, model->streams.queue.median_launch);
    find_facts(model);
    model->paced_by = pace_find(&model->schedule, iterations);
    find_pinned_rates(model);
}

void model_deinit(struct model *model)
{
    ARRAY_EACH (call, &model->schedule.order->calls)
        model->facts[*call] = 0;
    schedule_deinit(&model->schedule);
    streams_deinit(&model->streams);
    room_deinit(&model->room);
    for (size_t i = 0; i < MOST_PASSES; i++)
        array_deinit(&model->holders[i].answers);
    release(model->holders);
    release(model->paced_by);
}
