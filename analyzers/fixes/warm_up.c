/* The context is created, or code is loaded, inside the window. */
#include "fix.h"

static unsigned edit(const struct sighting *sighting)
{
    return (sighting->facts & FACT_LOADS ? EDIT_SKIP_LOADING | EDIT_START_PROMPTLY : 0) |
           (sighting->facts & FACT_FOLLOWS_LOADING ? EDIT_SKIP_LOADING : 0);
}

static bool recurs(const struct trial *trial)
{
    return trial_is_spread(trial) && trial_loop_calls(trial, CALL_LOAD);
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    text_add(out, "Start-up work takes ");
    brief_add_idle(
        out, brief,
        " while the GPU waits: creating a context, loading code, or a library's first use");
}

static const char *advice(const struct brief *brief)
{
    return brief->finding->recurring
               ? "Load or compile each module once, and keep its handle."
               : "Run one untimed pass first, or set CUDA_MODULE_LOADING=EAGER. That moves the "
                 "cost; it does not remove it.";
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
    .advice = advice,
};
