/* The launching thread waits for its own writes, such as checkpoints and logs. */
#include "bottleneck.h"

static void write_evidence(struct text *out, const struct draft *draft)
{
    bottleneck_add_evidence(out, draft, "The GPU idles while the host writes, for");
}

const struct fix write_behind_fix = {
    .id = "write-behind",
    .title = "Write in the background",
    HIDES_BOTTLENECK(OUTPUT),
    .edit = hide_bottleneck,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_periodic,
    .write_evidence = write_evidence,
};
