/* The stages that turn replays into what each fix saves as traced. */
#include <assert.h>

#include "stages.h"

/*
 * A saving is told apart from another only if they differ by this factor. That is a judgement:
 * "after the other fix" makes a finding harder to read, which a small correction is not worth.
 */
enum { CLEAR_FACTOR = 2 };

/* `most` also holds what the hopeful replay gains by itself, which is no reason for the fix. */
static struct gain gain_of(const struct trial *trial, int64_t expected, int64_t most, bool is_bound)
{
    bool tells_most = is_bound && is_worthwhile(expected, trial->scope);
    return (struct gain){expected, tells_most ? max64(expected, most) : expected, is_bound};
}

static bool is_bound(const struct trial *trial, struct saving saving)
{
    /* Kernels that share the GPU also share its memory, and may be slower for it. */
    bool overlaps = trial_overlaps_streams(trial, saving.expected);
    return overlaps || !saving.is_sure || (trial->fix->is_bound && trial->fix->is_bound(trial));
}

struct estimates estimate_alone(const struct trials *trials, const struct verdicts *screened,
                                const struct replays *replays)
{
    struct estimates alone = {0};
    for (size_t fix = 0; fix < fix_count; fix++) {
        if (screened->of[fix] != VERDICT_KEPT)
            continue;
        const struct trial *trial = &trials->of[fix];
        struct saving saving = replays->alone[fix];
        if (trial->fix->bound)
            saving = (struct saving){trial->fix->bound(trial), .is_sure = false};
        struct gain gain = gain_of(trial, saving.expected, saving.most,
                                   replays->is_doubtful || is_bound(trial, saving));
        alone.of[fix] = (struct estimate){gain, gain};
    }
    return alone;
}

/* If the deeper fix removes much of the other's saving, the other is charged only with the rest. */
static struct estimate given_root(const struct pair *pair, const struct replays *replays,
                                  const struct estimates *so_far, const struct verdicts *verdicts)
{
    assert(pair->deep && pair->deep->fix->depth < pair->shallow->fix->depth);
    const struct estimate own = so_far->of[pair->shallow->change],
                          root = so_far->of[pair->deep->change];
    assert(!own.after);
    if (verdicts->of[pair->deep->change] != VERDICT_KEPT || root.after ||
        !is_worthwhile(own.gain.expected, pair->shallow->scope))
        return own;
    int64_t left = max64(0, pair->both.expected - root.gain.expected);
    if (left * CLEAR_FACTOR > own.gain.expected || left >= root.gain.expected)
        return own;
    struct gain gain =
        gain_of(pair->shallow, left, pair->both.most - replays->alone[pair->deep->change].least,
                own.gain.is_bound || root.gain.is_bound || !pair->both.is_sure);
    return gain.told < own.gain.told ? (struct estimate){gain, own.alone, pair->deep} : own;
}

/* A wait for an answer looks like one for a producer, and must not hide much host time. */
static struct estimate given_producer(const struct pair *pair, const struct estimates *so_far,
                                      const struct verdicts *verdicts)
{
    const struct estimate own = so_far->of[pair->shallow->change];
    const struct trial *feed =
        pair->deep && verdicts->of[pair->deep->change] == VERDICT_KEPT ? pair->deep : NULL;
    int64_t unpaced = pair->both.expected;
    if (own.after || unpaced <= CLEAR_FACTOR * own.gain.expected ||
        (feed && unpaced * CLEAR_FACTOR < so_far->of[feed->change].gain.told))
        return own;
    struct gain gain = gain_of(pair->shallow, unpaced, pair->both.most, true);
    return (struct estimate){gain, gain, feed, .is_unpaced = true};
}

/*
 * The smaller of two fixes is the easier, so it leads if it gains most of what the larger does, and
 * the larger is left the rest. Neither gains what a deeper fix has taken from the larger.
 */
static void share_with_included(const struct trials *trials, size_t fix,
                                const struct verdicts *verdicts, struct estimates *so_far)
{
    size_t included = fix_number(fixes[fix]->includes);
    struct estimate *whole = &so_far->of[fix], *part = &so_far->of[included];
    if (!passed_screen(verdicts->of[fix]) || verdicts->of[included] != VERDICT_KEPT || part->after)
        return;
    if (whole->after) {
        if (part->gain.told > whole->gain.told)
            *part = (struct estimate){whole->gain, part->alone, whole->after};
    } else if (part->gain.expected * CLEAR_FACTOR > whole->gain.expected) {
        whole->after = &trials->of[included];
        whole->gain =
            gain_of(&trials->of[fix], max64(0, whole->gain.expected - part->gain.expected),
                    whole->gain.told - part->gain.expected, whole->gain.is_bound);
    }
}

/* Deepest first, since a fix counts as the root only if it would be reported as things stand. */
struct estimates estimate_given_deeper(const struct trials *trials, const struct verdicts *screened,
                                       const struct replays *replays, const struct estimates *alone)
{
    const struct pair *const pairs[] = {&replays->waits, &replays->exposed, &replays->paced};
    struct estimates given = *alone;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const struct pair *pair = pairs[i];
        if (!pair->shallow)
            continue;
        const struct verdicts verdicts = judge(trials, screened, &given);
        given.of[pair->shallow->change] = pair == &replays->paced
                                              ? given_producer(pair, &given, &verdicts)
                                              : given_root(pair, replays, &given, &verdicts);
    }
    const struct verdicts verdicts = judge(trials, screened, &given);
    for (size_t fix = 0; fix < fix_count; fix++)
        if (fixes[fix]->includes)
            share_with_included(trials, fix, &verdicts, &given);
    return given;
}
