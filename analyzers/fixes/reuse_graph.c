/* A graph is captured or built again and again. */
#include "fix.h"

#include "src/trace/call_names.h"

/* A build takes at least three calls: to begin a capture, to end it, and to instantiate. */
enum { FEWEST_CALLS = 3 * FEWEST_REPEATS };

struct state {
    bool built;
};

static unsigned edit(const struct candidate *candidate)
{
    struct state *state = candidate->state;
    struct call_kind kind = candidate->visit.kind;
    unsigned dropped =
        EDIT_DROP_CALL | (candidate->facts & FACT_CAPTURED ? EDIT_DROP_HOST_TIME : 0);
    if (kind.class == CALL_BEGIN_CAPTURE || kind.class == CALL_END_CAPTURE ||
        kind.class == CALL_BUILD_GRAPH) {
        if (call_finishes_graph(call_name(candidate->model->trace, candidate->visit.call)))
            proposal_count(candidate->proposal, candidate->visit.index);
        state->built = true;
        return dropped;
    }
    if (candidate->facts & FACT_CAPTURED)
        return dropped;
    if (!(kind.flags & CALL_GRAPH) || !state->built)
        return 0;
    state->built = false;
    return EDIT_GRAPH_AGAIN | EDIT_START_PROMPTLY;
}

static bool recurs(const struct trial *trial)
{
    return trial->count >= FEWEST_CALLS && trial_is_spread(trial) &&
           trial->repeats >= FEWEST_REPEATS;
}

static bool counts(const struct trace *trace, const struct api *api)
{
    return call_finishes_graph(trace_name(trace, api->name));
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    text_add(out, draft_makes_call(draft, "*GraphExecUpdate")
                      ? "A graph is captured again and updated "
                      : "A graph is built ");
    draft_add_how_often(out, draft);
    text_add(out, " while the GPU waits");
}

const struct fix reuse_graph_fix = {
    .id = "reuse-graph",
    .title = "Reuse the graph",
    .sees = ALL_CLASSES,
    .sees_captured = true,
    .state_size = sizeof(struct state),
    .edit = edit,
    .concerns = ABOUT_CALLS | ABOUT_HELD_THREADS,
    .weight = BY_CAPTURE,
    .depth = DEPTH_WASTE,
    .recurs = recurs,
    .is_promising = promising_if_idle,
    .counts = counts,
    .write_evidence = write_evidence,
};
