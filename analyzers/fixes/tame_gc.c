/* Python's cyclic collector stops the launching thread. */
#include "holdup.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(out, brief, "The GPU idles while Python collects garbage, for");
}

static const char *advice(const struct brief *brief)
{
    (void)brief;
    return "Drop any gc.collect() from the step. Call gc.disable(), and collect once in many "
           "steps; "
           "or gc.freeze() after set-up, so that a full collection has less to walk.";
}

const struct fix tame_gc_fix = {
    .id = "tame-gc",
    .title = "Tame the garbage collector",
    HIDES_HOLDUP(GC),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_periodic,
    .write_evidence = write_evidence,
    .advice = advice,
};
