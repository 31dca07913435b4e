/* Large copies use pageable memory, which the driver must stage. */
#include "fix.h"

static unsigned edit(const struct candidate *candidate)
{
    if (!candidate->operation || candidate->operation->amount <= SMALL_COPY_BYTES ||
        !may_be_pageable_copy(candidate->type))
        return 0;
    if (!is_pageable_copy(candidate->type))
        proposal_count(candidate->proposal, candidate->visit.index);
    return EDIT_PIN | EDIT_START_PROMPTLY;
}

/* The proposal counts the copies whose memory is of unknown kind. */
static bool is_bound(const struct trial *trial)
{
    return trial->model->rate_assumed || trial->repeats;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    draft_add_calls(out, draft);
    text_add(
        out,
        is_most_of(draft->trial->repeats, draft->trial->count)
            ? " on host memory that may be pageable: the trace does not say, but the "
              "copies are slower than the link"
            : " on pageable memory, which the driver stages at a fraction of the link's speed");
    /* The headline counts copying as busy, so the saving could not be traced to it. */
    const struct span *span = &draft->trial->scope->span;
    if (draft->finding->saving_ns > span->idle)
        text_format(out, ". The GPU counts as busy, but only copies, for %s of the time",
                    format_share(span->copy_only, span->length).text);
}

const struct fix pin_memory_fix = {
    .id = "pin-memory",
    .title = "Pin the host memory",
    .sees = CLASS(CALL_COPY),
    .edit = edit,
    .concerns = ABOUT_CALLS,
    .weight = BY_WORK,
    .recurs = recurs_if_thrice,
    .is_promising = promising_if_idle_or_copying,
    .is_bound = is_bound,
    .write_evidence = write_evidence,
};
