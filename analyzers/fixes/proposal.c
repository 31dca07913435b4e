#include "fix.h"

struct actor {
    bool started;
    int64_t end;
};

bool candidate_is_incidental(const struct candidate *candidate)
{
    enum call_class class = candidate->visit.kind.class;
    if (candidate->starts_up)
        return false;
    return class == CALL_TRIVIAL || class == CALL_EVENT_RECORD || class == CALL_STREAM_WAIT ||
           ((class == CALL_OTHER || class == CALL_QUERY || class == CALL_SETTING ||
             class == CALL_STREAM_WRITE || class == CALL_POLL) &&
            !candidate->model->timeline->host->facts.is_slow_api[candidate->visit.call->api]);
}

bool candidate_keeps_metrics(const struct candidate *candidate)
{
    const struct call *call = candidate->visit.call;
    return sample_shows(&candidate->model->timeline->host->samples, call->thread, call->start,
                        PURPOSE_METRICS);
}

/* Whether most of the call and the time before it is doubtful, so that no fix may claim it. */
static bool is_doubtful(const struct timeline *timeline, uint32_t index)
{
    if (!timeline->doubts.all.list.count)
        return false;
    const struct call *call = &timeline->trace->calls.items[index];
    int64_t start = index && call[-1].thread == call->thread ? call[-1].end : call->start;
    return is_most_of(intervals_overlap(&timeline->doubts.all, start, call->end),
                      call->end - start);
}

void proposal_edit(struct proposal *proposal, uint32_t call, unsigned edits)
{
    if (edits && !is_doubtful(proposal->model->timeline, call))
        plan_add(proposal->plan, call, proposal->change, edits);
}

void proposal_count(struct proposal *proposal, uint32_t call)
{
    unsigned facts = proposal->model->facts[call];
    proposal->repeats[(facts & FACT_STEADY) != 0] += (facts & FACT_IN_WINDOW) != 0;
}

void proposal_note_blocker(struct proposal *proposal, const struct call *call)
{
    const struct model *model = proposal->model;
    if (!model->iterations->measured ||
        !interval_holds(model->iterations->measured_on_host, call->start))
        return;
    struct enclosing ranges =
        range_index_at(&model->timeline->host->ranges, call->thread, call->start);
    const uint32_t key[] = {call->site, ranges.own, ranges.library};
    TABLE_ROW(&proposal->blockers, &key)->count++;
}

static bool starts_up(const struct model *model, const struct visit *visit)
{
    /* We judge that a program sets up only a few libraries. More stalls of one call are a habit. */
    enum { MOST_STALLS = 4 };
    const struct call *call = visit->call;
    const struct iterations *iterations = model->iterations;
    if (host_compiles(model->timeline->host, call) && !(model->facts[visit->index] & FACT_STEADY))
        return true;
    if (call->end - call->start <= LEAST_CONTEXT_TIME)
        return false;
    enum cause cause = host_call_cause(model->timeline->host, visit->index);
    struct busy_cursor cursor = {0};
    /* With the GPU busy for half of it, the call may only have waited for that work. */
    return (cause == CAUSE_ALLOCATION || visit->kind.class == CALL_QUERY ||
            visit->kind.class == CALL_SETTING) &&
           cause != CAUSE_LOADING &&
           model->timeline->host->facts.stalls[call->api] <= MOST_STALLS &&
           !(model->facts[visit->index] & FACT_STEADY) &&
           !iterations->phases.items[iterations_phase_at(iterations, call->start)].steps &&
           timeline_busy_in(model->timeline, &cursor, call->start, call->end) <
               (call->end - call->start) / 2;
}

static void look_at(struct candidate *candidate, struct actor *actor)
{
    const struct model *model = candidate->model;
    const struct call *call = candidate->visit.call;
    candidate->operation = visit_operation(model->timeline, &candidate->visit);
    candidate->type =
        candidate->operation ? operation_type(model->trace, candidate->operation) : NULL;
    candidate->facts = model->facts[candidate->visit.index];
    candidate->starts_up = starts_up(model, &candidate->visit);
    candidate->is_first = !actor->started;
    candidate->host_time = actor->started ? call->start - actor->end : 0;
    *actor = (struct actor){true, actor->started ? max64(actor->end, call->end) : call->end};
}

static void show_calls(struct proposals *proposals, const struct model *model, char *const *states)
{
    change_set watchers[CALL_CLASS_COUNT] = {0}, see_captured = 0;
    for (size_t i = 0; i < fix_count; i++) {
        if (fixes[i]->needs & ~model->timeline->host->samples.bottlenecks)
            continue;
        for (enum call_class class = 0; class < CALL_CLASS_COUNT; class ++)
            watchers[class] |= fixes[i]->sees & CLASS(class) ? CHANGE(i) : 0;
        see_captured |= fixes[i]->sees_captured ? CHANGE(i) : 0;
    }
    OWNED struct actor *actors = allocate(model->schedule.actor_count, sizeof *actors);
    for (struct candidate seen = {.model = model}; schedule_next(&model->schedule, &seen.visit);) {
        look_at(&seen, &actors[seen.visit.actor]);
        change_set left = watchers[seen.visit.kind.class];
        if ((seen.facts & FACT_CAPTURED) || seen.starts_up ||
            ((seen.facts & FACT_LOADS) &&
             host_call_cause(model->timeline->host, seen.visit.index) == CAUSE_LOADING))
            left &= see_captured;
        for (; left; left &= left - 1) {
            size_t i = (size_t)__builtin_ctzll(left);
            seen.proposal = &proposals->by_fix[i];
            seen.state = states[i] + seen.visit.actor * fixes[i]->state_size;
            proposal_edit(seen.proposal, seen.visit.index, fixes[i]->edit(&seen));
        }
    }
}

void proposals_init(struct proposals *proposals, const struct model *model)
{
    size_t actor_count = model->schedule.actor_count;
    plan_init(&proposals->plan, model, fix_count);
    proposals->by_fix = allocate(fix_count, sizeof *proposals->by_fix);
    OWNED char **states = allocate(fix_count, sizeof *states);
    for (size_t i = 0; i < fix_count; i++) {
        proposals->by_fix[i] = (struct proposal){model, &proposals->plan, i};
        states[i] = allocate(actor_count * fixes[i]->state_size, 1);
    }
    show_calls(proposals, model, states);
    for (size_t i = 0; i < fix_count; i++) {
        for (size_t actor = 0; fixes[i]->finish && actor < actor_count; actor++)
            fixes[i]->finish(&proposals->by_fix[i], states[i] + actor * fixes[i]->state_size);
        release(states[i]);
    }
}

void proposals_deinit(struct proposals *proposals)
{
    plan_deinit(&proposals->plan);
    for (size_t i = 0; i < fix_count; i++)
        table_deinit(&proposals->by_fix[i].blockers);
    release(proposals->by_fix);
}
