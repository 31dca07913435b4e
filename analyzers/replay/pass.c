#include "pass.h"

#include "src/base/progress.h"

static void find_hidden(const struct pass *pass, struct lane *lane)
{
    const struct iterations *iterations = pass->model->iterations;
    const struct variant *variant = lane->variant;
    for (size_t change = 0; change < pass->plan->change_count; change++) {
        if (!(pass->plan->used[change] & EDIT_HIDE_HOST_WORK))
            continue;
        const double *share = pass->plan->host_share[change];
        bool in_rest = (variant->in_window | variant->in_rest) & CHANGE(change),
             in_steps = (variant->in_window | variant->in_iterations) & CHANGE(change);
        lane->hidden_share[0] += in_rest ? share[0] : 0;
        lane->hidden_share[1] += in_steps ? share[1] : 0;
        if (in_rest)
            lane->hidden = (struct interval){INT64_MIN, INT64_MAX};
        else if (in_steps && lane->hidden.start == lane->hidden.end)
            lane->hidden = (struct interval){iterations->on_host.start,
                                             ARRAY_LAST(&iterations->steady.list)->end};
    }
}

/* Host work in the scope may lie before a call that is outside it. */
static unsigned edits_in(const struct plan *plan, uint32_t row, const struct variant *variant)
{
    unsigned scope = plan_scope(plan, row);
    unsigned in_window = plan_edits(plan, row, variant->in_window) | variant->everywhere,
             in_iterations = plan_edits(plan, row, variant->in_iterations) | variant->in_every_step,
             in_rest = plan_edits(plan, row, variant->in_rest);
    return (scope & FACT_IN_WINDOW ? in_window : 0) | (scope & FACT_STEADY ? in_iterations : 0) |
           (scope == FACT_IN_WINDOW ? in_rest : 0) | (in_rest & EDIT_HIDE_HOST_WORK) |
           ((in_window | in_iterations) & (EDIT_HIDE_HOST_WORK | EDIT_FEED));
}

static void prepare_lanes(struct pass *pass)
{
    const struct plan *plan = pass->plan;
    unsigned all = 0;
    for (size_t i = 0; i < pass->count; i++) {
        struct lane *lane = &pass->lanes[i];
        find_hidden(pass, lane);
        for (uint32_t row = 0; row < plan->changes.count; row++)
            lane->edits |= pass->edits[row * pass->count + i] = edits_in(plan, row, lane->variant);
        all |= lane->edits;
    }
    pass->all_edits = all;
    if (all & EDIT_HIDE_COPY)
        pass->copy_share = engines_copy_share(pass);
}

static void run_call(struct pass *pass, struct replayed_call *call)
{
    struct actor_state *actor = &pass->actors[call->visit.actor];
    uint32_t process = timeline_process_of(pass->timeline, call->visit.call);
    call->facts = pass->model->facts[call->visit.index];
    call->edits = edits_of(pass, call->visit.index);
    call->domain = pass->by_actor ? call->visit.actor : process;
    /* A run of polls is replayed as one wait, from the first's start to the last's end. */
    if (!actor->spinning)
        actor->spin_start = call->visit.call->start;
    actor->spinning = call->facts & FACT_SPINS_ON;
    if (actor->spinning)
        return;
    host_start_call(pass, call, actor->spin_start);
    host_end_call(pass, call);
    if (visit_operation(pass->timeline, &call->visit))
        device_run(pass, call);
    else if (!(call->facts & FACT_CAPTURED))
        waits_apply(pass, call);
    actor->end.recorded = call->end.recorded;
    int64_t earliest = earliest_in(&pass->timeline->window, call->end.recorded);
    actor->start.recorded = call->start.recorded;
    for (size_t i = 0; i < pass->count; i++) {
        actor->start.lanes[i] = call->start.lanes[i];
        actor->end.lanes[i] = max64(earliest, call->end.lanes[i]);
    }
    pass->last_actors[process] = call->visit.actor + 1;
}

/* The processor follows the calls of a few threads by itself. */
static void fetch_ahead(const struct pass *pass, const struct visit *visit)
{
    enum { CACHE_LINE = 64, FEW_THREADS = 8 };
    if (pass->timeline->threads.rows.count <= FEW_THREADS)
        return;
    const struct schedule *schedule = &pass->model->schedule;
    uint32_t far = schedule_ahead(schedule, visit, FAR_AHEAD),
             thread = pass->trace->calls.items[schedule_ahead(schedule, visit, NEAR_AHEAD)].thread;
    __builtin_prefetch(&pass->model->facts[far]);
    __builtin_prefetch(&pass->plan->row_of[far]);
    for (size_t at = 0; thread != visit->call->thread && at < sizeof *pass->actors;
         at += CACHE_LINE)
        __builtin_prefetch((const char *)&pass->actors[schedule->actors[thread]] + at);
}

static void pass_deinit(struct pass *pass)
{
    ARRAY_EACH (stream, &pass->streams)
        release(stream->queue.ends);
    table_deinit(&pass->streams);
    table_deinit(&pass->events);
    release(pass->edits);
    release(pass->stream_states);
    release(pass->actors);
    release(pass->domains);
    release(pass->turns);
    release(pass->loads);
    release(pass->last_actors);
}

void pass_run(struct pass *pass)
{
    const struct model *model = pass->model;
    size_t process_count = pass->timeline->processes->rows.count;
    pass->has_doubts = model_has_doubts(model);
    pass->by_actor = pass->is_hopeful && model->streams.threads_meet;
    pass->edits = allocate(pass->plan->changes.count * pass->count, sizeof *pass->edits);
    pass->stream_states =
        allocate(pass->timeline->streams->rows.count, sizeof *pass->stream_states);
    pass->actors = allocate(model->schedule.actor_count, sizeof *pass->actors);
    pass->domains = allocate(pass->by_actor ? model->schedule.actor_count : process_count,
                             sizeof *pass->domains);
    pass->last_actors = allocate(process_count, sizeof *pass->last_actors);
    pass->turns = allocate(ENGINE_COUNT, sizeof *pass->turns);
    pass->loads = allocate(pass->is_hopeful ? LOAD_COUNT : 0, sizeof *pass->loads);
    pass->last_launcher = NONE;
    prepare_lanes(pass);

    int64_t end = ARRAY_LAST(&pass->span->list)->end;
    struct replayed_call call = {.start.known = true, .end.known = true};
    for (int64_t done = 1, start = pass->span->list.items[0].start;
         schedule_next(&model->schedule, &call.visit) && call.visit.call->start < end; done++) {
        if (done % 65536 == 0 && call.visit.call->start > start)
            progress_update(call.visit.call->start - start, end - start);
        fetch_ahead(pass, &call.visit);
        run_call(pass, &call);
    }
    host_end_span(pass, end);
    pass->recorded_end = pass->span_end.known ? pass->span_end.recorded : end;
    for (size_t i = 0; i < pass->count; i++)
        pass->lanes[i].end = pass->span_end.known ? pass->span_end.lanes[i] : end;
    engines_end_span(pass);
    for (struct lane *lane = pass->lanes; lane < pass->lanes + pass->count; lane++) {
        lane->end += lane->in_holes;
        lane->serial_end += lane->in_holes;
    }
    pass_deinit(pass);
}
