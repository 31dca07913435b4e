/* The host waits for the GPU though nothing comes back, and the queue runs empty. */
#include "wait_kinds.h"

static unsigned edit(const struct candidate *candidate)
{
    return wait_kind_of(candidate, candidate->state) == ONLY_WAITS ? wait_dropping_edits(candidate)
                                                                   : 0;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    draft_add_calls(out, draft);
    text_add(out, " with no copy to the host, and the GPU runs out of work");
}

const struct fix remove_sync_fix = {
    .id = "remove-sync",
    .title = "Remove a sync",
    .sees = WAIT_CLASSES,
    .state_size = sizeof(struct wait_state),
    .edit = edit,
    .concerns = ABOUT_DRAINS,
    .weight = BY_CALL_TIME,
    .depth = DEPTH_WAIT,
    .helps_once = true,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_charged,
    .write_evidence = write_evidence,
};
