/*
 * The stage that takes the tracer away. Not being recorded is one more edit, so a fix's untraced
 * saving is what the replay gains with both, less what it gains with that edit alone.
 */
#include "stages.h"
#include "variants.h"

/* Without the tracer: one fix, the deeper one that it comes after, and the two together. */
struct untraced_replays {
    struct saving alone, deep, both;
};

static bool is_discounted(const struct estimate *estimate)
{
    return estimate->after && !estimate->is_unpaced;
}

static struct variant as_estimated(struct variant variant, const struct trial *trial,
                                   const struct estimates *traced)
{
    variant.everywhere |= traced->of[trial->change].is_unpaced ? EDIT_FEED : 0;
    return variant_with(variant, trial);
}

static void add_variants(struct variants *variants, struct variant base, const struct trial *trial,
                         const struct estimates *traced, struct untraced_replays *replays)
{
    const struct estimate *estimate = &traced->of[trial->change];
    variants_add(variants, as_estimated(base, trial, traced), &replays->alone);
    if (!is_discounted(estimate))
        return;
    struct variant deep = as_estimated(base, estimate->after, traced);
    variants_add(variants, deep, &replays->deep);
    variants_add(variants, as_estimated(deep, trial, traced), &replays->both);
}

static struct gain gain_over(struct saving made, int64_t expected, int64_t least, bool is_bound)
{
    int64_t gain = max64(0, made.expected - expected);
    return (struct gain){gain, is_bound ? max64(0, made.most - least) : gain, is_bound};
}

/* `base` is what the replay gains from the tracer's absence alone. */
static struct estimate untrace_one(struct estimate traced, const struct untraced_replays *replays,
                                   int64_t base)
{
    struct gain alone = gain_over(replays->alone, base, base, traced.alone.is_bound);
    struct gain gain = is_discounted(&traced) ? gain_over(replays->both, replays->deep.expected,
                                                          replays->deep.least, traced.gain.is_bound)
                                              : alone;
    return (struct estimate){gain, alone, traced.after, traced.is_unpaced};
}

struct untraced untrace(const struct trials *trials, const struct replays *replays,
                        const struct verdicts *judged, const struct estimates *traced)
{
    struct untraced untraced = {*traced};
    if (!tracing_is_priced(trials->model->trace))
        return untraced;
    const struct span *span = &trials->scope->span;
    const struct variant base = trials->scope->parts == PART_STEPS
                                    ? (struct variant){.in_every_step = EDIT_UNTRACE}
                                    : (struct variant){.everywhere = EDIT_UNTRACE};
    struct saving base_saving = {0};
    struct untraced_replays by_fix[MAX_CHANGES] = {0};
    CLEANUP(variants_deinit) struct variants variants = {0};
    variants_add(&variants, base, &base_saving);
    for (size_t fix = 0; fix < fix_count; fix++)
        if (judged->of[fix] == VERDICT_KEPT && !fixes[fix]->bound)
            add_variants(&variants, base, &trials->of[fix], traced, &by_fix[fix]);
    if (replays->together)
        variants_add(&variants, (struct variant){replays->together, .everywhere = EDIT_UNTRACE},
                     &untraced.together_saving);
    variants_replay(&variants, trials->model, trials->plan, span);

    untraced.tracing = min64(span->idle, base_saving.expected);
    for (size_t fix = 0; fix < fix_count; fix++) {
        if (judged->of[fix] != VERDICT_KEPT)
            continue;
        int64_t most = min64(traced->of[fix].gain.told, span->length - untraced.tracing);
        const struct gain bound = {most, most, true};
        untraced.estimates.of[fix] =
            fixes[fix]->bound ? (struct estimate){bound, bound}
                              : untrace_one(traced->of[fix], &by_fix[fix], base_saving.expected);
    }
    return untraced;
}
