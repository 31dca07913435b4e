/* Python's cyclic collector stops the launching thread. */
#include "holdup.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(out, brief, "The GPU idles while Python collects garbage, for");
}

const struct fix tame_gc_fix = {
    .id = "tame-gc",
    .title = "Tame the garbage collector",
    HIDES_HOLDUP(GC),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_periodic,
    .write_evidence = write_evidence,
};
