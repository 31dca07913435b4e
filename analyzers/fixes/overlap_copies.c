/* Large pinned copies and kernels take turns, though each has an engine of its own. */
#include "fix.h"

/* For less copying than this, a second stream and its buffers are not worth writing. */
enum { LEAST_COPYING_PERCENT = 10 };

static unsigned edit(const struct candidate *candidate)
{
    const struct operation_type *type = candidate->type;
    return type && candidate->operation->amount > SMALL_COPY_BYTES && !is_pageable_copy(type) &&
                   type->direction != COPY_ON_DEVICE && type->direction != COPY_ON_HOST
               ? EDIT_HIDE_COPY
               : 0;
}

static bool is_promising(const struct trial *trial)
{
    const struct scope *scope = trial->scope;
    return scope->span.copy_only * (100 / LEAST_COPYING_PERCENT) >= scope->span.length &&
           is_worthwhile(scope->span.length - scope->span.idle - scope->span.copy_only, scope);
}

static void write_unpromising(struct text *out, const struct trial *trial)
{
    const struct span *span = &trial->scope->span;
    text_format(
        out,
        "The GPU only copies for %s of the time and computes for %s; the fix needs %d%% and %d%%",
        format_share(span->copy_only, span->length).text,
        format_share(span->length - span->idle - span->copy_only, span->length).text,
        LEAST_COPYING_PERCENT, LEAST_PERCENT);
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    draft_add_calls(out, draft);
    text_add(out, "; the GPU only copies for ");
    draft_add_time(out, draft, draft->trial->scope->span.copy_only);
}

const struct fix overlap_copies_fix = {
    .id = "overlap-copies",
    .title = "Overlap copies with kernels",
    .sees = CLASS(CALL_COPY),
    .edit = edit,
    .concerns = ABOUT_CALLS,
    .weight = BY_WORK,
    .recurs = recurs_if_thrice,
    .is_promising = is_promising,
    .write_unpromising = write_unpromising,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
};
