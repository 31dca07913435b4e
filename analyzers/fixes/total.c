/* What findings save when they are made together. */
#include "chooser.h"

struct total {
    size_t count;
    struct variant traced, untraced;
    int64_t saving, untraced_saving;
    enum basis basis;
    int64_t apart; /* the savings that have no replay, and so come on top of it */
};

static void add_to_total(struct total *total, const struct trial *trial)
{
    *changes_in(&total->traced, trial->scope) |= trial->is_replayed ? CHANGE(trial->change) : 0;
    total->count++;
    total->saving = max64(total->saving, trial->saving);
    total->untraced_saving = max64(total->untraced_saving, trial->untraced.told);
    total->basis = trial->is_bound ? BASIS_BOUND : total->basis;
    total->apart += trial->is_replayed ? 0 : trial->saving;
}

static void replay_totals(const struct chooser *chooser, struct total *totals, size_t count)
{
    if (count == 1 && chooser->scope_count == 1 &&
        totals->traced.in_window == chooser->all_tried.in_window) {
        totals->traced = chooser->all_tried;
        totals->untraced = chooser->all_tried_untraced;
        return;
    }
    struct variant variants[2 * MOST_SCOPES] = {{0}};
    for (size_t i = 0; i < count; i++) {
        variants[i] = variants[count + i] = totals[i].traced;
        variants[count + i].everywhere = EDIT_UNTRACE;
    }
    replay(chooser->model, chooser->plan, &chooser->scopes[WHOLE_WINDOW].span, variants,
           tracing_is_priced(chooser->model->trace) ? 2 * count : count);
    for (size_t i = 0; i < count; i++) {
        totals[i].traced = variants[i];
        totals[i].untraced = variants[count + i];
    }
}

/* `gone` is what the span has already lost. */
static int64_t within(const struct span *span, int64_t gone, int64_t saving, int64_t apart)
{
    return min64(span->length - gone,
                 apart + min64(saving, span->idle + span->copy_only + span->room - gone));
}

static void settle_total(struct total *total, const struct total *replayed,
                         const struct chooser *chooser, size_t scope)
{
    const struct span *span = &chooser->scopes[scope].span;
    struct saving traced = replayed->traced.saving, untraced = replayed->untraced.saving;
    if (total->count < 2)
        return;
    if (!traced.is_sure || chooser->is_doubtful[scope] ||
        traced.expected > span->idle + span->copy_only)
        total->basis = BASIS_BOUND;
    bool is_bound = total->basis == BASIS_BOUND;
    total->saving = max64(total->saving,
                          within(span, 0, is_bound ? traced.most : traced.expected, total->apart));
    int64_t gain = (is_bound ? untraced.most : untraced.expected) - chooser->tracing[WHOLE_WINDOW];
    total->untraced_saving =
        max64(total->untraced_saving, within(span, chooser->tracing[scope], gain, total->apart));
}

void report_totals(const struct chooser *chooser)
{
    struct device_result *device = chooser->device;
    struct total totals[MOST_SCOPES] = {{0}};
    struct total *all = &totals[WHOLE_WINDOW], *in_steps = &totals[ITERATIONS];
    for (size_t scope = 0; scope < chooser->scope_count; scope++)
        for (size_t fix = 0; fix < fix_count; fix++) {
            const struct trial *trial = &chooser->trials[scope][fix];
            if (!trial->is_reported)
                continue;
            add_to_total(all, trial);
            if (trial->loop == chooser->model->iterations->main_phase)
                add_to_total(in_steps, trial);
        }
    bool differ = in_steps->count > 1 && in_steps->count < all->count;
    if (all->count > 1)
        replay_totals(chooser, totals, 1 + differ);
    settle_total(all, all, chooser, WHOLE_WINDOW);
    settle_total(in_steps, &totals[differ], chooser, chooser->scope_count - 1);
    device->saving_ns = max64(all->saving, in_steps->saving);
    device->basis = all->basis;
    device->iterations.saving_ns = in_steps->saving;
    device->iterations.basis = in_steps->basis;
    if (!tracing_is_priced(chooser->model->trace))
        return;
    device->untraced_saving_ns = max64(all->untraced_saving, in_steps->untraced_saving);
    if (device->iterations.count)
        device->iterations.untraced_saving_ns = in_steps->untraced_saving;
}
