/*
 * The program without the tracer. Not being recorded is one more edit, so a fix's untraced saving
 * is what the replay gains with both, less what it gains with that edit alone.
 */
#include "chooser.h"

/* The estimate of what recording costs is good to one part in this many. */
enum { UNCERTAIN_PART = 2 };

/* The variants that a trial's untraced saving comes from. The first of all has no fix. */
struct twins {
    size_t alone, made, given;
};

static struct variant untraced_in(size_t scope)
{
    return scope == ITERATIONS ? (struct variant){.in_every_step = EDIT_UNTRACE}
                               : (struct variant){.everywhere = EDIT_UNTRACE};
}

static size_t add_twin(struct variants *variants, size_t base, const struct trial *trial)
{
    struct variant twin = variants->all.items[base];
    *changes_in(&twin, trial->scope) |= CHANGE(trial->change);
    twin.everywhere |= trial->is_unpaced ? EDIT_FEED : 0;
    *ARRAY_PUSH(&variants->all) = twin;
    return variants->all.count - 1;
}

static struct twins add_twins(struct variants *variants, const struct trial *trial)
{
    size_t alone = add_twin(variants, 0, trial);
    if (!trial->after || trial->is_unpaced)
        return (struct twins){alone, alone, 0};
    size_t given = add_twin(variants, 0, trial->after);
    return (struct twins){alone, add_twin(variants, given, trial), given};
}

static struct untraced_saving gain_of(struct saving made, int64_t given, bool is_bound)
{
    int64_t expected = max64(0, made.expected - given);
    return (struct untraced_saving){expected, is_bound ? max64(0, made.most - given) : expected};
}

void untrace_trials(struct chooser *chooser, size_t scope)
{
    const struct span *span = &chooser->scopes[scope].span;
    struct trial *trials = chooser->trials[scope];
    OWNED struct twins *twins = allocate(fix_count, sizeof *twins);
    CLEANUP(array_deinit) struct variants variants = {0};
    *ARRAY_PUSH(&variants.all) = untraced_in(scope);
    for (size_t fix = 0; fix < fix_count; fix++)
        if (trials[fix].is_reported && trials[fix].is_replayed)
            twins[fix] = add_twins(&variants, &trials[fix]);
    if (chooser->all_tried.in_window)
        *ARRAY_PUSH(&variants.all) =
            (struct variant){chooser->all_tried.in_window, .everywhere = EDIT_UNTRACE};
    replay(chooser->model, chooser->plan, span, variants.all.items, variants.all.count);
    if (chooser->all_tried.in_window)
        chooser->all_tried_untraced = *ARRAY_LAST(&variants.all);

    const struct variant *all = variants.all.items;
    int64_t tracing = chooser->tracing[scope] = min64(span->idle, all[0].saving.expected);
    for (struct trial *trial = trials; trial < trials + fix_count; trial++) {
        struct twins own = twins[trial->change];
        if (!own.made) {
            int64_t most = min64(trial->saving, span->length - tracing);
            trial->untraced = (struct untraced_saving){most, most};
            continue;
        }
        struct saving given = all[own.given].saving;
        trial->untraced = gain_of(all[own.made].saving, given.expected, trial->is_bound);
        if (trial->is_bound && own.given)
            trial->untraced.told = max64(0, all[own.made].saving.most - given.least);
        trial->untraced_alone =
            gain_of(all[own.alone].saving, all[0].saving.expected, trial->is_bound_alone);
    }
}

int64_t untraced_uncertainty(int64_t traced, int64_t untraced)
{
    return llabs(traced - untraced) / UNCERTAIN_PART;
}

void report_tracing(const struct chooser *chooser)
{
    struct device_result *device = chooser->device;
    struct iteration_summary *steps = &device->iterations;
    int64_t in_window = chooser->tracing[WHOLE_WINDOW], in_steps = chooser->tracing[ITERATIONS];
    /* Steps that nearly fill the window have no replay of their own. */
    if (chooser->scope_count == 1)
        in_steps = (int64_t)(share_of(steps->idle_ns, device->idle_ns) * (double)in_window);
    device->tracing_basis = "estimated";
    device->tracing_ns = max64(in_window, in_steps);
    device->tracing_uncertainty_ns = device->tracing_ns / UNCERTAIN_PART;
    if (!steps->count)
        return;
    steps->tracing_ns = in_steps;
    steps->tracing_uncertainty_ns = in_steps / UNCERTAIN_PART;
}
