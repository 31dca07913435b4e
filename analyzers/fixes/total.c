/* What findings save when they are made together. */
#include "decision.h"
#include "fix.h"
#include "variants.h"

struct total {
    int64_t saving, untraced_saving;
    enum basis basis;
};

/* Reported fixes. */
struct group {
    size_t count;
    struct variant variant; /* of those whose replay saves idle time */
    int64_t apart;          /* what the others save, in busy time, which comes on top of it */
    struct total least;     /* the largest of the savings; a bound if any is */
};

struct group_replay {
    struct saving traced, untraced;
};

static struct group gather(const struct decisions *decisions, bool only_main_loop)
{
    struct group group = {0};
    for (size_t scope = 0; scope < decisions->scope_count; scope++)
        for (size_t fix = 0; fix < fix_count; fix++) {
            const struct decision *one = &decisions->outcomes[scope].of[fix];
            if (one->verdict != VERDICT_KEPT ||
                (only_main_loop && one->trial->loop != decisions->model->iterations->main_phase))
                continue;
            group.count++;
            if (fixes[fix]->bound || (decisions->plan->used[fix] & EDIT_SPREAD))
                group.apart += one->traced.gain.told;
            else
                group.variant = variant_with(group.variant, one->trial);
            group.least =
                (struct total){max64(group.least.saving, one->traced.gain.told),
                               max64(group.least.untraced_saving, one->untraced.gain.told),
                               one->traced.gain.is_bound ? BASIS_BOUND : group.least.basis};
        }
    return group;
}

static void replay_groups(const struct decisions *decisions, const struct group *groups,
                          size_t count, struct group_replay *replays)
{
    const struct outcome *window = &decisions->outcomes[WHOLE_WINDOW];
    if (count == 1 && window->together && groups->variant.in_window == window->together) {
        *replays = (struct group_replay){window->together_traced, window->together_untraced};
        return;
    }
    CLEANUP(variants_deinit) struct variants variants = {0};
    for (size_t i = 0; i < count; i++)
        variants_add(&variants, groups[i].variant, &replays[i].traced);
    for (size_t i = 0; i < count && tracing_is_priced(decisions->model->trace); i++) {
        struct variant untraced = groups[i].variant;
        untraced.everywhere = EDIT_UNTRACE;
        variants_add(&variants, untraced, &replays[i].untraced);
    }
    variants_replay(&variants, decisions->model, decisions->plan,
                    &decisions->scopes[WHOLE_WINDOW].span);
}

/* `gone` is what the span has already lost. */
static int64_t within(const struct span *span, int64_t gone, int64_t saving, int64_t apart)
{
    return min64(span->length - gone,
                 apart + min64(saving, span->idle + span->copy_only + span->room - gone));
}

static struct total total_of(const struct group *group, const struct group_replay *replayed,
                             const struct decisions *decisions, size_t scope)
{
    if (group->count < 2)
        return group->least;
    const struct span *span = &decisions->scopes[scope].span;
    const struct outcome *outcome = &decisions->outcomes[scope];
    struct saving traced = replayed->traced, untraced = replayed->untraced;
    bool is_bound = group->least.basis == BASIS_BOUND || !traced.is_sure || outcome->is_doubtful ||
                    traced.expected > span->idle + span->copy_only;
    int64_t gain = is_bound ? traced.most : traced.expected;
    int64_t untraced_gain =
        (is_bound ? untraced.most : untraced.expected) - decisions->outcomes[WHOLE_WINDOW].tracing;
    return (struct total){max64(group->least.saving, within(span, 0, gain, group->apart)),
                          max64(group->least.untraced_saving,
                                within(span, outcome->tracing, untraced_gain, group->apart)),
                          is_bound ? BASIS_BOUND : group->least.basis};
}

void report_totals(const struct decisions *decisions, struct device_result *device)
{
    const struct group groups[] = {gather(decisions, false), gather(decisions, true)};
    struct group_replay replays[COUNT_OF(groups)] = {0};
    bool differ = groups[1].count > 1 && groups[1].count < groups[0].count;
    if (groups[0].count > 1)
        replay_groups(decisions, groups, 1 + differ, replays);
    struct total all = total_of(&groups[0], &replays[0], decisions, WHOLE_WINDOW);
    struct total in_steps =
        total_of(&groups[1], &replays[differ], decisions, decisions->scope_count - 1);
    device->saving_ns = max64(all.saving, in_steps.saving);
    device->basis = all.basis;
    device->iterations.saving_ns = in_steps.saving;
    device->iterations.basis = in_steps.basis;
    if (!tracing_is_priced(decisions->model->trace))
        return;
    device->untraced_saving_ns = max64(all.untraced_saving, in_steps.untraced_saving);
    if (device->iterations.count)
        device->iterations.untraced_saving_ns = in_steps.untraced_saving;
}
