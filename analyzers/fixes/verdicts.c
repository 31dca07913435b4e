/* The stages that rule fixes out: before the replay, after it, and without the tracer. */
#include <assert.h>

#include "stages.h"

static bool is_large(int64_t time, const struct scope *scope)
{
    return time >= scope->span.length / (100 / LARGE_PERCENT);
}

/* The last wait before a stall is not its cause, and nothing tells what follows the recording. */
static bool comes_before_stall(const struct trial *trial, const struct device_result *device)
{
    return (trial->fix->concerns & ABOUT_DRAINS) && trial->cost.worst &&
           trial->cost.worst_gap.start - trial->model->trace->facts.origin == device->stall_ns;
}

static enum verdict screen_one(const struct trial *trial, const struct device_result *device)
{
    const struct fix *fix = trial->fix;
    const struct scope *scope = trial->scope;
    if (fix->bound ? fix->bound(trial) <= 0 : !trial->count)
        return VERDICT_NO_EDITS;
    if (!fix->is_promising(trial))
        return VERDICT_UNPROMISING;
    if (trial->recurs)
        return VERDICT_KEPT;
    /* Outside the steps, a loop that was not found may still repeat it. */
    bool may_recur = scope->parts == BOTH_PARTS && !scope->is_loop && fix->recurs(trial);
    if (scope->parts == PART_STEPS || !(fix->helps_once || may_recur))
        return VERDICT_NOT_RECURRING;
    /* Warm-up steps and the ends of a capture have a little of all that the steps have. */
    if (scope->parts == PART_REST && !is_large(trial->cost.total, scope))
        return VERDICT_SMALL_OUTSIDE_STEPS;
    return comes_before_stall(trial, device) ? VERDICT_BEFORE_STALL : VERDICT_KEPT;
}

struct verdicts screen(const struct trials *trials)
{
    struct verdicts screened = {0};
    for (size_t fix = 0; fix < fix_count; fix++)
        screened.of[fix] = screen_one(&trials->of[fix], trials->device);
    return screened;
}

static enum verdict judge_one(const struct trial *trial, const struct estimates *estimates)
{
    const struct estimate *own = &estimates->of[trial->change];
    if (!is_worthwhile(own->gain.expected, trial->scope))
        return is_worthwhile(own->alone.expected, trial->scope) ? VERDICT_COVERED
                                                                : VERDICT_SMALL_GAIN;
    for (size_t other = 0; other < fix_count; other++) {
        int64_t more = estimates->of[other].gain.told - own->gain.told;
        if (fixes_are_rivals(trial->change, other) &&
            (more > 0 || (more == 0 && other < trial->change)))
            return VERDICT_OUTDONE;
    }
    if (!trial->recurs && !trial->fix->helps_once && !is_large(own->gain.told, trial->scope))
        return VERDICT_SMALL_ONE_OFF;
    return VERDICT_KEPT;
}

struct verdicts judge(const struct trials *trials, const struct verdicts *screened,
                      const struct estimates *estimates)
{
    struct verdicts judged = *screened;
    for (size_t fix = 0; fix < fix_count; fix++)
        if (screened->of[fix] == VERDICT_KEPT)
            judged.of[fix] = judge_one(&trials->of[fix], estimates);
    return judged;
}

static bool matters_untraced(const struct trial *trial, const struct estimate *untraced)
{
    return is_worthwhile(untraced->gain.expected, trial->scope);
}

static struct estimate on_its_own(struct estimate estimate)
{
    return (struct estimate){estimate.alone, estimate.alone, NULL, estimate.is_unpaced};
}

struct decision decide(const struct trial *trial, const struct verdicts *judged,
                       const struct estimates *traced, const struct estimates *untraced)
{
    size_t fix = trial->change;
    struct decision decision = {trial, judged->of[fix], traced->of[fix], untraced->of[fix]};
    const struct trial *after = decision.traced.after;
    assert(after != trial && (after || decision.verdict != VERDICT_COVERED));
    if (decision.verdict != VERDICT_KEPT)
        return decision;
    /* No finding may assume a fix that is not reported. */
    if (after && (judged->of[after->change] != VERDICT_KEPT ||
                  !matters_untraced(after, &untraced->of[after->change]))) {
        decision.traced = on_its_own(decision.traced);
        decision.untraced = on_its_own(decision.untraced);
    }
    if (!matters_untraced(trial, &decision.untraced))
        decision.verdict = VERDICT_TRACER_ONLY;
    return decision;
}
