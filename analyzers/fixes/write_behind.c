/* The launching thread waits for its own writes, such as checkpoints and logs. */
#include "holdup.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(out, brief, "The GPU idles while the host writes, for");
}

static const char *advice(const struct brief *brief)
{
    if (holdup_is_under(brief, "torch", "save"))
        return "Copy the state to the CPU and call torch.save on another thread, or use "
               "torch.distributed.checkpoint.async_save; or save less often.";
    if (holdup_is_under(brief, "system", "std::endl"))
        return "std::endl flushes, so each line is a system call. Write '\\n' in its place.";
    if (holdup_has_activity(brief, ACTIVITY_PEER_WRITE))
        return "The reader of that pipe or socket does not keep up. Send less or less often, or "
               "queue it for another thread.";
    return "Hand a copy of the data to another thread, and go on launching while that writes; or "
           "write and sync less often.";
}

const struct fix write_behind_fix = {
    .id = "write-behind",
    .title = "Write in the background",
    HIDES_HOLDUP(OUTPUT),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_periodic,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = holdup_line_caveat,
};
