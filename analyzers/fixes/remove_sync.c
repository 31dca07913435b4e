/* The host waits for the GPU, and the queue runs empty: in a sync, a read-back, or by polling. */
#include "fix.h"

static unsigned edit(const struct candidate *candidate)
{
    const struct operation *work = candidate->operation;
    enum call_class class = candidate->visit.kind.class;
    const struct host_index *host = candidate->model->timeline->host;
    if (call_guards_message(&host->samples, host->message_guards, candidate->visit.index))
        return 0;
    if (class == CALL_POLL || call_is_sync(class))
        return class != CALL_POLL || (candidate->facts & FACT_SPINS) ? EDIT_DROP_WAIT : 0;
    /* A large copy's cost is its bytes, which other fixes are about. */
    if (!work || (class == CALL_COPY && work->amount > SMALL_COPY_BYTES) ||
        launch_wait_of(candidate->model->trace, candidate->visit.call, work) == WAITS_FOR_NOTHING)
        return 0;
    return EDIT_DROP_WAIT | EDIT_START_PROMPTLY;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    draft_add_calls(out, draft);
    text_add(out, "; the queue runs empty, and the GPU then idles for ");
    int64_t in_calls = 0;
    ARRAY_EACH (charge, &draft->trial->charges.all)
        in_calls += charge->total;
    draft_add_exposed(out, draft, in_calls);
}

static const char *caveat(const struct draft *draft)
{
    (void)draft;
    return "The saving holds only if the host can do without the result at that point.";
}

const struct fix remove_sync_fix = {
    .id = "remove-sync",
    .title = "Remove a sync",
    .sees = SYNC_CLASSES | CLASS(CALL_POLL) | CLASS(CALL_COPY) | CLASS(CALL_LAUNCH),
    .edit = edit,
    .concerns = ABOUT_DRAINS,
    .depth = DEPTH_WAIT,
    .helps_once = true,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_charged,
    .write_evidence = write_evidence,
    .caveat = caveat,
};
