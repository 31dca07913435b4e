/* The launching thread waits for its own writes, such as checkpoints and logs. */
#include "holdup.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(out, brief, "The GPU idles while the host writes, for");
}

const struct fix write_behind_fix = {
    .id = "write-behind",
    .title = "Write in the background",
    HIDES_HOLDUP(OUTPUT),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_periodic,
    .write_evidence = write_evidence,
    .caveat = holdup_line_caveat,
};
