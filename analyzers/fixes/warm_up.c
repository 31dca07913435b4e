/* A context is created, code is loaded, or a library is first used, inside the window. */
#include "fix.h"

static unsigned edit(const struct candidate *candidate)
{
    return (candidate->starts_up ? EDIT_DROP_CALL : 0) |
           (candidate->facts & FACT_LOADS ? EDIT_SKIP_LOADING | EDIT_START_PROMPTLY : 0) |
           (candidate->facts & FACT_FOLLOWS_LOADING ? EDIT_SKIP_LOADING : 0);
}

static bool recurs(const struct trial *trial)
{
    return trial_is_spread(trial) && trial_loop_calls(trial, CALL_LOAD);
}

/* The replay also takes off what a first launch lasts beyond its loading records. */
static bool gains_by_launches(const struct draft *draft)
{
    return draft->finding->saving_ns / 5 > draft->trial->cost.total / 4 &&
           trial_next_edited(draft->trial, draft->trial->model->timeline->operations);
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    const struct finding *finding = draft->finding;
    bool is_named =
        finding->apis.count && call_classify(finding->apis.items[0]).class != CALL_LAUNCH;
    bool allocates = is_named && call_classify(finding->apis.items[0]).class == CALL_ALLOCATE;
    text_format(out, "%s and starting libraries takes ",
                allocates ? "Allocating memory" : "Loading code");
    draft_add_time(out, draft, trial_whole_cost(draft->trial));
    text_format(out, " while the GPU waits%s%s", is_named ? ", most of it in " : "",
                is_named ? finding->apis.items[0] : "");
    if (gains_by_launches(draft))
        text_add(out, ". A launch that loads its kernel is slow besides");
}

const struct fix warm_up_fix = {
    .id = "warm-up",
    .title = "Warm up first",
    .sees = ALL_CLASSES,
    .sees_captured = true,
    .edit = edit,
    .concerns = ABOUT_LOADING | ABOUT_HELD_THREADS,
    .helps_once = true,
    .recurs = recurs,
    .is_promising = promising_if_charged,
    .write_evidence = write_evidence,
};
