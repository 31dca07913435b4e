#include "fix.h"

enum {
    SPREAD_FACTOR = 2,    /* the worst event over all others: two that differ this much are alike */
    INPUT_AND_OUTPUT = 2, /* even a program with no loop copies once each way */
};

/* The loop, other than the longest, that holds most of the cost; or NONE. */
static uint32_t other_loop_of(const struct trial *trial)
{
    const struct iterations *iterations = trial->model->iterations;
    const int64_t *costs = &trial->fix_costs->phase_costs[trial->change];
    int64_t all = 0;
    for (size_t phase = 0; phase < iterations->phases.count; phase++)
        if (phase != iterations->main_phase || (trial->scope->parts & PART_STEPS))
            all += costs[phase * fix_count];
    for (uint32_t phase = 0; phase < iterations->phases.count; phase++)
        if (iterations->phases.items[phase].steps && phase != iterations->main_phase &&
            is_most_of(costs[phase * fix_count], all))
            return phase;
    return NONE;
}

static void find_recurrence(struct trial *trial)
{
    const struct iterations *iterations = trial->model->iterations;
    const struct fix *fix = trial->fix;
    if (!trial->scope->is_loop) {
        trial->loop = fix->recurs(trial) ? other_loop_of(trial) : NONE;
        trial->recurs = trial->loop != NONE;
        return;
    }
    /* What a profiler's only step does once, each step does. */
    trial->recurs = fix->recurs(trial) ||
                    (iterations->count == 1 && fix->helps_once && !(fix->concerns & ABOUT_LOADING));
    trial->loop = trial->recurs && iterations->count ? (uint32_t)iterations->main_phase : NONE;
}

void trial_init(struct trial *trial, const struct proposal *proposal,
                const struct fix_costs *fix_costs, const struct scope *scope)
{
    size_t change = proposal->change;
    *trial = (struct trial){fixes[change], proposal->model, fix_costs, scope, change, proposal};
    fix_costs_list(fix_costs, change, scope->parts, &trial->charges);
    ARRAY_EACH (charge, &trial->charges.all)
        trial->count += charge->edited ? charge->count : 0;
    for (size_t part = 0; part < 2; part++) {
        if (!(scope->parts >> part & 1))
            continue;
        struct fix_cost cost = fix_costs->costs[change][part];
        int64_t total = trial->cost.total + cost.total;
        trial->count += cost.stretches;
        trial->repeats += proposal->repeats[part];
        trial->cost = cost.worst >= trial->cost.worst ? cost : trial->cost;
        trial->cost.total = total;
    }
    find_recurrence(trial);
}

void trial_deinit(struct trial *trial)
{
    array_deinit(&trial->charges.all);
}

bool is_worthwhile(int64_t time, const struct scope *scope)
{
    return time > 0 && time >= scope->span.length / (100 / LEAST_PERCENT);
}

int64_t trial_cost_outside(const struct trial *trial)
{
    const struct fix_costs *all = trial->fix_costs;
    const struct fix_cost *parts = all->costs[trial->change];
    int64_t between_steps =
        min64(trial->cost.total, parts[0].between_steps + parts[1].between_steps);
    int64_t outside = trial_steps(trial) ? trial->model->iterations->widening.outside : 0;
    return (int64_t)((double)outside *
                     share_of(min64(between_steps, all->between_steps), all->between_steps));
}

int64_t trial_saving_outside(const struct trial *trial, int64_t saving)
{
    int64_t cost = trial->cost.total;
    return (int64_t)((double)trial_cost_outside(trial) * share_of(min64(saving, cost), cost));
}

int64_t trial_steps(const struct trial *trial)
{
    const struct iterations *iterations = trial->model->iterations;
    return trial->loop == iterations->main_phase ? (int64_t)iterations->count : 0;
}

int64_t charge_at_stake(const struct charge *charge, const struct trial *trial)
{
    return trial->fix->concerns & ABOUT_DRAINS ? min64(charge->idle, charge->total) : charge->idle;
}

bool trial_edits(const struct trial *trial, uint32_t call)
{
    const struct plan *plan = trial->fix_costs->plan;
    unsigned scope = plan_scope(plan, plan->row_of[call]);
    return (plan->changes.items[plan->row_of[call]] & CHANGE(trial->change)) &&
           (scope & FACT_IN_WINDOW) &&
           (trial->scope->parts & (scope & FACT_STEADY ? PART_STEPS : PART_REST));
}

const struct operation *trial_next_edited(const struct trial *trial, const struct operation *from)
{
    const struct timeline *timeline = trial->model->timeline;
    for (; trial->count && from < timeline->operations + timeline->count; from++)
        if (from->launch != NONE && trial_edits(trial, from->launch))
            return from;
    return NULL;
}

bool trial_overlaps_streams(const struct trial *trial, int64_t saving)
{
    return !trial->fix->bound && !(trial->fix_costs->plan->used[trial->change] & EDIT_SPREAD) &&
           saving > trial->scope->span.idle + trial->scope->span.copy_only;
}

bool trial_is_spread(const struct trial *trial)
{
    return trial->cost.worst <= SPREAD_FACTOR * (trial->cost.total - trial->cost.worst);
}

bool trial_loop_calls(const struct trial *trial, enum call_class class)
{
    int64_t iterations = (int64_t)trial->model->iterations->count, calls = 0;
    ARRAY_EACH (usage, &trial->fix_costs->tally->usages)
        if (trial->model->trace->apis.items[usage->key.api].kind.class == class)
            calls += usage->measured_count;
    return iterations && is_regular(calls, iterations);
}

bool recurs_if_spread(const struct trial *trial)
{
    return trial->count >= FEWEST_REPEATS && trial_is_spread(trial);
}

bool recurs_if_thrice(const struct trial *trial)
{
    return trial->count > INPUT_AND_OUTPUT;
}

bool recurs_in_loop(const struct trial *trial)
{
    return trial->scope->is_loop;
}

bool promising_if_idle(const struct trial *trial)
{
    const struct span *span = &trial->scope->span;
    bool drains_often = trial->cost.total && trial_is_spread(trial);
    int64_t overlap =
        trial->model->room.several_streams && drains_often ? span->copy_only + span->room : 0;
    return is_worthwhile(span->idle + overlap, trial->scope);
}

bool promising_if_charged(const struct trial *trial)
{
    return trial->cost.total && promising_if_idle(trial);
}

bool promising_if_idle_or_copying(const struct trial *trial)
{
    return is_worthwhile(trial->scope->span.idle + trial->scope->span.copy_only, trial->scope);
}

bool always_bound(const struct trial *trial)
{
    (void)trial;
    return true;
}
