#include "fix.h"

void trial_init(struct trial *trial, const struct proposal *proposal, const struct ledger *ledger,
                const struct scope *scope)
{
    size_t change = proposal->change;
    const struct fix_cost *costs = ledger->costs[change];
    *trial = (struct trial){fixes[change], proposal->model, ledger, scope, change};
    ledger_list(ledger, change, scope->steady_only, &trial->charges);
    ARRAY_EACH (charge, &trial->charges.all)
        trial->count += charge->edited ? charge->count : 0;
    trial->count += costs[1].stretches + (scope->steady_only ? 0 : costs[0].stretches);
    trial->repeats = proposal->repeats[1] + (scope->steady_only ? 0 : proposal->repeats[0]);
    trial->cost = costs[scope->steady_only || costs[1].worst >= costs[0].worst];
    trial->cost.total = costs[1].total + (scope->steady_only ? 0 : costs[0].total);
}

void trial_deinit(struct trial *trial)
{
    array_deinit(&trial->charges.all);
}

bool is_worthwhile(int64_t time, const struct scope *scope)
{
    return time > 0 && time >= scope->span.length / (100 / LEAST_PERCENT);
}

bool trial_is_spread(const struct trial *trial)
{
    return trial->cost.worst * 3 <= trial->cost.total * 2;
}

bool trial_loop_calls(const struct trial *trial, enum call_class class)
{
    int64_t iterations = (int64_t)trial->model->iterations->count, calls = 0;
    ARRAY_EACH (usage, &trial->ledger->tally->usages)
        if (trial->model->trace->apis.items[usage->key.api].kind.class == class)
            calls += usage->measured_count;
    return iterations && calls * 2 >= iterations;
}

bool recurs_if_spread(const struct trial *trial)
{
    return trial->count >= 2 && trial_is_spread(trial);
}

bool recurs_if_thrice(const struct trial *trial)
{
    return trial->count >= 3;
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
