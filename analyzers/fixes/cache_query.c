/* The driver is asked the same slow question, or for the same small object, over and over. */
#include "fix.h"

static unsigned edit(const struct sighting *sighting)
{
    const struct process_facts *facts = &sighting->model->timeline->host->facts;
    return facts->is_slow_api[sighting->visit.call->api] &&
                   !(sighting->visit.kind.flags & CALL_VARIES)
               ? EDIT_DROP_CALL
               : 0;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_add(out, " while the GPU waits");
}

static const char *advice(const struct brief *brief)
{
    return brief_names_api(brief, "Create") || brief_names_api(brief, "Destroy")
               ? "Create the object once and reuse it."
               : "Ask once and keep the answer.";
}

const struct fix cache_query_fix = {
    .id = "cache-query",
    .title = "Cache a slow query",
    .sees = CLASS(CALL_QUERY),
    .edit = edit,
    .concerns = ABOUT_CALLS | ABOUT_HELD_THREADS,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_idle,
    .write_evidence = write_evidence,
    .advice = advice,
};
