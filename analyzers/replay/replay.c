#include "pass.h"
#include "src/base/parallel.h"

/*
 * Delays that the recording never shows are taken at their usual values, so a replay is good to
 * about this part of the span. Two passes that differ by less agree, and a bound includes it.
 */
enum { RESOLUTION = 200 };

/* Each batch of variants has these two lanes before its own. */
enum { UNCHANGED, EXPLAINED, FIRST_VARIANT };

/* Cautious or hopeful. `pass` has what its lanes have in common. */
struct stance {
    struct lane lanes[MAX_LANES];
    struct pass pass;
};

static void stance_init(struct stance *stance, const struct pass *setting,
                        const struct variant *variants, bool is_hopeful)
{
    static const struct variant unchanged = {0};
    for (size_t i = 0; i < setting->count; i++)
        stance->lanes[i] =
            (struct lane){i < FIRST_VARIANT ? &unchanged : &variants[i - FIRST_VARIANT],
                          .only_explained = i == EXPLAINED};
    stance->pass = *setting;
    stance->pass.lanes = stance->lanes;
    stance->pass.is_hopeful = is_hopeful;
}

static void run_pass(size_t number, void *passes)
{
    pass_run((struct pass *)passes + number);
}

/* No lane depends on another. Most of a pass's work is common to all, so only spare cores split
 * them. */
static void run_stances(struct stance *stances, size_t count)
{
    enum { LEAST_CALLS = 20000 }; /* for a thread to be worth starting */
    const struct model *model = stances->pass.model;
    size_t lanes = stances->pass.count;
    bool is_large = model->schedule.order->calls.count >= LEAST_CALLS;
    size_t threads = is_large ? (size_t)min64((int64_t)parallel_width(), MOST_PASSES) : 1,
           parts = (size_t)max64(1, min64((int64_t)(threads / count / 2), (int64_t)lanes));
    struct pass passes[MOST_PASSES];
    for (size_t i = 0; i < count * parts; i++) {
        size_t first = i % parts * lanes / parts, end = (i % parts + 1) * lanes / parts;
        passes[i] = stances[i / parts].pass;
        passes[i].lanes += first;
        passes[i].count = end - first;
        passes[i].holders = &model->holders[is_large ? i : 0];
    }
    if (is_large)
        parallel_for(count * parts, run_pass, passes);
    for (size_t i = 0; i < count * parts; i++) {
        struct pass *whole = &stances[i / parts].pass;
        if (!is_large)
            pass_run(&passes[i]);
        whole->has_doubts |= passes[i].has_doubts;
        whole->lacks_edges |= passes[i].lacks_edges;
        whole->recorded_end = passes[i].recorded_end;
    }
}

struct span span_of(const struct model *model, const struct intervals *intervals)
{
    struct busy_totals totals = intervals == &model->timeline->window
                                    ? model->totals
                                    : timeline_totals(model->timeline, intervals);
    int64_t length = intervals_length(intervals);
    return (struct span){intervals,
                         length,
                         length - totals.busy,
                         totals.copy_only,
                         min64(model->room.spare, totals.busy - totals.copy_only),
                         totals.communication,
                         totals.communication_only};
}

/* Streams that wait for what the trace does not name may not be free to overlap at all. */
static int64_t most_gained(const struct pass *pass, const struct span *span,
                           const struct lane *lane)
{
    if (lane->edits & EDIT_SPREAD)
        return span->length;
    if (!pass->lacks_edges)
        return span->idle + span->copy_only + span->room;
    return span->idle +
           (lane->edits & (EDIT_PIN | EDIT_HIDE_COPY | EDIT_DROP_COPY) ? span->copy_only : 0);
}

static struct saving judge(const struct stance *cautious, const struct stance *hopeful,
                           const struct span *span, size_t lane)
{
    const struct pass *pass = &cautious->pass;
    const struct lane *slow = &cautious->lanes[lane], *fast = &hopeful->lanes[lane];
    int64_t recorded = pass->recorded_end, soonest = recorded - most_gained(pass, span, slow);
    int64_t miss = cautious->lanes[UNCHANGED].end - recorded;
    int64_t unknowable = max64(slow->overtaken, fast->overtaken) + slow->guessed;
    int64_t cautiously = max64(soonest, cautious->lanes[UNCHANGED].end) - max64(soonest, slow->end);
    int64_t hopefully =
        max64(soonest, hopeful->lanes[UNCHANGED].serial_end) - max64(soonest, fast->serial_end);
    bool meet = pass->model->streams.threads_meet;
    struct saving saving = {.is_sure = !pass->lacks_edges && !meet &&
                                       llabs(slow->end - fast->end) + llabs(miss) + unknowable <=
                                           span->length / RESOLUTION};
    saving.expected = max64(
        0, min64(saving.is_sure ? cautiously : max64(cautiously, hopefully), recorded - soonest));
    saving.most = min64(recorded - soonest,
                        max64(saving.expected, recorded - fast->end) + span->length / RESOLUTION);
    saving.least =
        meet ? 0
             : max64(0, min64(saving.expected, recorded - slow->end - unknowable + min64(0, miss)));
    return saving;
}

int64_t replay(const struct model *model, const struct plan *plan, const struct span *span,
               struct variant *variants, size_t count)
{
    enum { BATCH = MAX_LANES - FIRST_VARIANT };
    OWNED struct stance *cautious = allocate(2, sizeof *cautious);
    struct stance *hopeful = cautious + 1;
    for (size_t first = 0; first < count; first += BATCH) {
        size_t batch = count - first < BATCH ? count - first : BATCH;
        struct pass setting = {model,           plan,
                               model->timeline, model->trace,
                               span->intervals, .count = FIRST_VARIANT + batch};
        stance_init(cautious, &setting, variants + first, false);
        stance_init(hopeful, &setting, variants + first, true);
        run_stances(cautious, model_has_doubts(model) ? 2 : 1);
        if (cautious->pass.has_doubts && !model_has_doubts(model))
            run_stances(hopeful, 1);
        for (size_t i = 0; i < batch; i++)
            variants[first + i].saving = judge(
                cautious, cautious->pass.has_doubts ? hopeful : cautious, span, FIRST_VARIANT + i);
    }
    return cautious->lanes[UNCHANGED].end - cautious->lanes[EXPLAINED].end;
}
