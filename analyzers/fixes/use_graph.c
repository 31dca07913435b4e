/*
 * Short operations are launched one by one. Each burst of them becomes one graph; or, where no
 * graph is possible, fewer and larger operations.
 */
#include <inttypes.h>
#include <math.h>

#include "capture.h"
#include "fix.h"

enum {
    FEWEST_NODES = 4,     /* a smaller graph's launch costs what its nodes' launches did */
    FEWEST_CALLS = 20,    /* in all: fewer would not repay a capture */
    FEWEST_BURSTS = 3,    /* where no iterations were found, to show that there is a loop */
    MOST_GAIN_FACTOR = 2, /* we judge that it gains at most this times the gaps at its launches */
};
/* A launch takes some microseconds, so operations that are longer on average hide theirs. */
#define SHORT_OPERATION (100 * MICROSECOND)
/* We judge a longer pause to be the program's own work, which no graph would drop. */
#define LONGEST_ABSORBED MILLISECOND

struct burst {
    ARRAY(uint32_t) calls;
    size_t operations, up_to_last; /* `up_to_last`: the calls up to its last launch */
    int64_t start, work;
    bool has_launched; /* since the last wait */
};

static void end_burst(struct proposal *proposal, struct burst *burst)
{
    if (burst->operations >= FEWEST_NODES &&
        burst->work <= (int64_t)burst->operations * SHORT_OPERATION) {
        proposal_count(proposal, burst->calls.items[0]);
        for (size_t i = 0; i < burst->up_to_last; i++)
            proposal_edit(proposal, burst->calls.items[i],
                          i ? EDIT_DROP_CALL | EDIT_DROP_HOST_TIME | EDIT_GRAPH_NODE
                            : EDIT_GRAPH_HEAD);
    }
    burst->calls.count = burst->operations = burst->up_to_last = 0;
    burst->work = 0;
}

static bool can_capture(const struct candidate *candidate)
{
    struct call_kind kind = candidate->visit.kind;
    if (!candidate->operation || candidate_keeps_metrics(candidate))
        return false;
    if (kind.class == CALL_COPY)
        return (kind.flags & CALL_ASYNC) && candidate->type->direction != COPY_TO_HOST &&
               !is_pageable_copy(candidate->type);
    return kind.class == CALL_LAUNCH && !(kind.flags & CALL_GRAPH);
}

/* A wait cannot be captured. Of several in a row only the first parts any launches. */
static void note_wait(const struct candidate *candidate, struct burst *burst)
{
    const struct visit *visit = &candidate->visit;
    if (!burst->has_launched || candidate_keeps_metrics(candidate) ||
        !(call_is_sync(visit->kind.class) ||
          (candidate->operation && launch_wait_of(candidate->model->trace, visit->call,
                                                  candidate->operation) != WAITS_FOR_NOTHING)))
        return;
    proposal_note_blocker(candidate->proposal, visit->call);
    burst->has_launched = false;
}

static bool sleeps_before(const struct candidate *candidate)
{
    const struct call *call = candidate->visit.call;
    SAMPLES_IN (sample, candidate->model->trace, call->thread, call->start - candidate->host_time,
                call->start)
        if (sample->activity == ACTIVITY_SLEEP)
            return true;
    return false;
}

/* A pause among many launches is a framework's own overhead, which a graph would drop too. */
static unsigned edit(const struct candidate *candidate)
{
    struct burst *burst = candidate->state;
    int64_t start = candidate->visit.call->start, pause = candidate->host_time;
    int64_t burst_so_far = start - pause - burst->start;
    if (pause >= HOST_STRETCH &&
        (pause > LONGEST_ABSORBED || pause > burst_so_far || sleeps_before(candidate)))
        end_burst(candidate->proposal, burst);
    if (can_capture(candidate)) {
        if (burst->calls.count == 0)
            burst->start = start;
        *ARRAY_PUSH(&burst->calls) = candidate->visit.index;
        burst->up_to_last = burst->calls.count;
        burst->operations++;
        burst->has_launched = true;
        burst->work += candidate->operation->end - candidate->operation->start;
    } else if (!candidate_is_incidental(candidate)) {
        note_wait(candidate, burst);
        end_burst(candidate->proposal, burst);
    } else if (burst->calls.count) {
        *ARRAY_PUSH(&burst->calls) = candidate->visit.index;
    }
    return 0;
}

static void finish(struct proposal *proposal, void *state)
{
    struct burst *burst = state;
    end_burst(proposal, burst);
    array_deinit(&burst->calls);
}

static bool recurs(const struct trial *trial)
{
    return trial->count >= FEWEST_CALLS &&
           (trial->model->iterations->count || trial->repeats >= FEWEST_BURSTS);
}

/* Where the GPU seldom waits for these launches, whatever a replay gains is not the graph's. */
static bool is_promising(const struct trial *trial)
{
    return is_worthwhile(MOST_GAIN_FACTOR * trial->cost.total, trial->scope);
}

/*
 * A graph surely replaces the launches. The replay also drops the host code between them, of which
 * a program keeps whatever lies around the captured part, or checks that the graph still applies.
 */
static bool is_mostly_host_code(const struct trial *trial)
{
    int64_t in_calls = 0;
    ARRAY_EACH (charge, &trial->charges.all)
        in_calls += charge->edited ? charge->total : 0;
    return is_most_of(trial->cost.total - in_calls, trial->cost.total);
}

static bool is_impossible(const struct draft *draft)
{
    return capture_judge(draft).obstacle > OBSTACLE_WAITS;
}

static bool needs_waits_gone(const struct draft *draft)
{
    enum obstacle obstacle = capture_judge(draft).obstacle;
    return obstacle >= OBSTACLE_WAITS && obstacle <= OBSTACLE_CONTROL_FLOW;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    text_add(out, "Short operations are launched ");
    draft_add_how_often(out, draft);
    text_add(out, ", and the GPU waits between them");
    struct capture capture = capture_judge(draft);
    const struct place *wait =
        draft->finding->blockers.count ? &draft->finding->blockers.items[0].place : &nowhere;
    struct source_line line = place_line(wait);
    OWNED char *where = line.file[0]
                            ? format_string(" at %s:%" PRId64, base_name(line.file), line.line)
                            : copy_string("");
    if (capture.obstacle == OBSTACLE_WAITS)
        text_format(out, ". A graph must end at each of the step's %s syncs%s%s",
                    format_rate(round(capture.waits)).text, where[0] ? ", such as that" : "",
                    where);
    else if (capture.obstacle == OBSTACLE_LIBRARY)
        text_format(out, ". No graph is possible: CuPy cannot capture %s", capture.library);
    else if (capture.obstacle == OBSTACLE_SHAPES || capture.obstacle == OBSTACLE_CONTROL_FLOW)
        text_format(out, ". No graph is possible: what is read back%s decides %s", where,
                    capture.obstacle == OBSTACLE_SHAPES ? "the sizes" : "what runs next");
}

static const struct fix batch_operations_fix = {
    .id = "batch-operations",
    .title = "Batch the small operations",
    .is_launch_bound = true,
    .yield = {35, 100},
    .counts = counts_work,
    .write_evidence = write_evidence,
};

const struct fix use_graph_fix = {
    .id = "use-graph",
    .title = "Use a CUDA graph",
    .sees = ALL_CLASSES,
    .sees_captured = true,
    .state_size = sizeof(struct burst),
    .edit = edit,
    .finish = finish,
    .concerns = ABOUT_CALLS | ABOUT_SURROUNDINGS,
    .is_launch_bound = true,
    .recurs = recurs,
    .is_promising = is_promising,
    .is_bound = is_mostly_host_code,
    .instead = &batch_operations_fix,
    .is_impossible = is_impossible,
    .needs_waits_gone = needs_waits_gone,
    .counts = counts_work,
    .write_evidence = write_evidence,
};
