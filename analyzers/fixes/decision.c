#include "stages.h"

static struct outcome run_stages(const struct trials *trials)
{
    const struct verdicts screened = screen(trials);
    const struct replays replays = replay_screened(trials, &screened);
    const struct estimates alone = estimate_alone(trials, &screened, &replays);
    const struct estimates traced = estimate_given_deeper(trials, &screened, &replays, &alone);
    const struct verdicts judged = judge(trials, &screened, &traced);
    const struct untraced untraced = untrace(trials, &replays, &judged, &traced);
    struct outcome outcome = {.is_doubtful = replays.is_doubtful,
                              .tracing = untraced.tracing,
                              .together = replays.together,
                              .together_traced = replays.together_saving,
                              .together_untraced = untraced.together_saving};
    for (size_t fix = 0; fix < fix_count; fix++)
        outcome.of[fix] = decide(&trials->of[fix], &judged, &traced, &untraced.estimates);
    return outcome;
}

/* Iterations that nearly fill the window are the window: its ends are parts of them too. */
static void find_scopes(struct decisions *decisions)
{
    const struct model *model = decisions->model;
    const struct intervals *steady = &model->iterations->steady;
    struct scope *window = &decisions->scopes[WHOLE_WINDOW];
    *window = (struct scope){BOTH_PARTS, true, span_of(model, &model->timeline->window)};
    decisions->scope_count = 1;
    if (!steady->list.count ||
        !is_worthwhile(window->span.length - intervals_length(steady), window))
        return;
    window->is_loop = false;
    decisions->rest = (struct scope){PART_REST, false, window->span};
    decisions->scopes[ITERATIONS] = (struct scope){PART_STEPS, true, span_of(model, steady)};
    decisions->scope_count = 2;
}

/* What recurs in the iterations is judged there, and must not come back as a one-off. */
static const struct scope *scope_for(const struct decisions *decisions, size_t scope, size_t fix)
{
    if (scope == WHOLE_WINDOW && decisions->scope_count > ITERATIONS)
        for (size_t other = 0; other < fix_count; other++)
            if (fixes_are_rivals(fix, other) && !fixes[other]->bound &&
                passed_screen(decisions->outcomes[ITERATIONS].of[other].verdict))
                return &decisions->rest;
    return &decisions->scopes[scope];
}

void decisions_init(struct decisions *decisions, const struct model *model,
                    const struct proposals *proposals, const struct fix_costs *fix_costs,
                    const struct device_result *device)
{
    *decisions = (struct decisions){model, &proposals->plan};
    find_scopes(decisions);
    for (size_t scope = decisions->scope_count; scope-- > 0;) {
        struct trial *all = decisions->trials[scope] = allocate(fix_count, sizeof *all);
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_init(&all[fix], &proposals->by_fix[fix], fix_costs,
                       scope_for(decisions, scope, fix));
        decisions->outcomes[scope] =
            run_stages(&(struct trials){model, decisions->plan, device, &decisions->scopes[scope],
                                        &decisions->scopes[WHOLE_WINDOW], all});
    }
}

void decisions_deinit(struct decisions *decisions)
{
    for (size_t scope = 0; scope < decisions->scope_count; scope++) {
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_deinit(&decisions->trials[scope][fix]);
        release(decisions->trials[scope]);
    }
}
