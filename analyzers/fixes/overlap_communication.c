/* The GPU only communicates for much of the time, and only computes for some of the rest. */
#include "fix.h"

/* For less, a program's collectives are as well hidden as most can be. */
enum { LEAST_COMMUNICATING_PART = 10 };

/* The replay has one rank, and cannot say when a collective would end. */
static int64_t bound(const struct trial *trial)
{
    const struct span *span = &trial->scope->span;
    return min64(span->communication_only,
                 span->length - span->idle - span->copy_only - span->communication);
}

static bool is_promising(const struct trial *trial)
{
    const struct span *span = &trial->scope->span;
    return span->communication_only >= span->length / LEAST_COMMUNICATING_PART;
}

static void write_unpromising(struct text *out, const struct trial *trial)
{
    const struct span *span = &trial->scope->span;
    text_format(out, "The GPU only communicates for %s of the time, which is under %d%%",
                format_share(span->communication_only, span->length).text,
                100 / LEAST_COMMUNICATING_PART);
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    const struct span *span = &draft->trial->scope->span;
    text_format(out, "The GPU only communicates for %s of the time, ",
                format_share(span->communication_only, span->length).text);
    draft_add_time(out, draft, span->communication_only);
    text_add(out, ": in transfers, and in waiting for other ranks. Only kernels that now run "
                  "alone can hide any of it");
}

const struct fix overlap_communication_fix = {
    .id = "overlap-communication",
    .title = "Overlap the communication",
    .recurs = recurs_in_loop,
    .is_promising = is_promising,
    .write_unpromising = write_unpromising,
    .bound = bound,
    .write_evidence = write_evidence,
};
