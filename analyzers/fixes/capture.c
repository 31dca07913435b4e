/*
 * A graph repeats the same launches, and holds no wait. So waits matter where they cut a step into
 * pieces of which none has most of its launches. Such a wait decides something if its operator is
 * known to, or if it reads a value back and the steps differ: in their launches, or in their grids.
 * Where both hold, even a long piece after it, such as a backward pass, differs from step to step.
 */
#include "capture.h"

#include "analyzers/timeline/vendor.h"
#include "proposal.h"

/* PyTorch's operators and CuPy's functions whose result has a size that depends on the data. */
#define SHAPE_OPERATORS                                                                            \
    "aten::nonzero*|aten::where*|aten::index|aten::index "                                         \
    "*|aten::index_put_*|aten::masked_select*|"                                                    \
    "aten::*unique*|aten::bincount*|aten::repeat_interleave*|aten::argwhere*|nonzero|flatnonzero|" \
    "unique"
#define BRANCH_OPERATORS "aten::is_nonzero*|aten::equal*|aten::allclose*"

struct step_shape {
    uint64_t hash;
    size_t steps;
};

struct step_shapes {
    TABLE(struct step_shape) all;
    size_t most;
};

static void count_shape(struct step_shapes *shapes, uint64_t hash)
{
    size_t steps = ++TABLE_ROW(&shapes->all, &hash)->steps;
    shapes->most = steps > shapes->most ? steps : shapes->most;
}

struct survey {
    int64_t launches, in_longest_pieces, waits, reads;
    size_t steps, like_launches, like_grids; /* the most steps that agree in each */
};

/* Whether its launch waits, or its thread does before the next launch. */
static bool ends_piece(const struct timeline *timeline, size_t position)
{
    const struct trace *trace = timeline->trace;
    const struct operation *work = timeline_launched(timeline, position);
    if (work->launch == NONE || position + 1 == timeline->count)
        return false;
    const struct call *launch = &trace->calls.items[work->launch],
                      *end = trace->calls.items + trace->threads.items[launch->thread].end_call;
    int64_t next = timeline_launch_time(timeline, timeline_launched(timeline, position + 1));
    for (const struct call *call = launch; call < end && call->start <= next; call++)
        if (call_is_sync(call_kind_of(trace, call).class))
            return true;
    return launch_wait_of(trace, launch, work) != WAITS_FOR_NOTHING;
}

static struct survey survey_steps(const struct timeline *timeline, const struct phase *loop)
{
    struct survey survey = {0};
    struct step_shapes launches = {0}, grids = {0};
    size_t position = timeline_launched_from(timeline, 0, loop->starts.items[0]);
    for (; survey.steps + 1 < loop->starts.count; survey.steps++) {
        uint64_t count = 0, blocks = 0;
        int64_t piece = 0, first = -1, longest = 0;
        for (size_t end =
                 timeline_launched_from(timeline, position, loop->starts.items[survey.steps + 1]);
             position < end; position++) {
            const struct operation *work = timeline_launched(timeline, position);
            const struct operation_type *type = operation_type(timeline->trace, work);
            count++;
            blocks = blocks * 31 + (uint64_t)work->amount;
            survey.reads += type->direction == COPY_TO_HOST;
            piece++;
            if (!ends_piece(timeline, position))
                continue;
            survey.waits++;
            first = first < 0 ? piece : first;
            longest = max64(longest, piece);
            piece = 0;
        }
        /* A step may be cut anywhere in the loop's body, so its last piece and its first are one.
         */
        survey.in_longest_pieces += max64(longest, piece + max64(0, first));
        survey.launches += (int64_t)count;
        count_shape(&launches, count);
        count_shape(&grids, blocks);
    }
    survey.like_launches = launches.most;
    survey.like_grids = grids.most;
    table_deinit(&launches.all);
    table_deinit(&grids.all);
    return survey;
}

static bool waits_in(const struct finding *finding, const char *operators)
{
    ARRAY_EACH (site, &finding->blockers)
        if (is_among(site->place.via, operators) || is_among(site->place.function, operators))
            return true;
    return false;
}

/* By their kernels' names. CuPy's wrappers of these four raise an error during a capture. */
static const char *library_that_refuses(const struct trial *trial)
{
    static const char *const libraries[][2] = {
        {"cuSPARSE", "*cusparse*|*csrmv*|*csrmm*"},
        {"cuSOLVER", "*cusolver*|*getrf*|*potrf*|*geqr*|*syev*|*gesvd*"},
        {"cuBLAS", "*cublas*|*gemm*|*gemv*|nvjet_*|*dot_kernel*|*nrm2_kernel*"},
        {"cuRAND", "*curand*|*gen_sequenced*"}};
    const struct timeline *timeline = trial->model->timeline;
    const struct trace *trace = timeline->trace;
    OWNED int64_t *counts = allocate(trace->types.count, sizeof *counts);
    for (const struct operation *work = timeline->operations;
         work < timeline->operations + timeline->count; work++)
        counts[work->type] += intervals_touch(trial->scope->span.intervals, work->start, work->end);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        ARRAY_EACH (type, &trace->types)
            if (counts[type - trace->types.items] >=
                    max64(FEWEST_REPEATS, trial_steps(trial) / 2) &&
                is_among(trace_name(trace, type->name), libraries[i][1]))
                return libraries[i][0];
    return NULL;
}

static enum obstacle obstacle_in_waits(const struct draft *draft, const struct survey *survey)
{
    bool reads = survey->reads * 2 >= (int64_t)survey->steps;
    bool is_cut = survey->in_longest_pieces * 3 <= survey->launches * 2,
         launches_vary = survey->like_launches * 2 <= survey->steps,
         grids_vary = survey->like_grids * 2 <= survey->steps;
    if (reads && (is_cut || grids_vary) && waits_in(draft->finding, SHAPE_OPERATORS))
        return OBSTACLE_SHAPES;
    if (reads && (is_cut || launches_vary) && waits_in(draft->finding, BRANCH_OPERATORS))
        return OBSTACLE_CONTROL_FLOW;
    if (!is_cut)
        return OBSTACLE_NONE;
    if (reads && (launches_vary || grids_vary))
        return launches_vary ? OBSTACLE_CONTROL_FLOW : OBSTACLE_SHAPES;
    return OBSTACLE_WAITS;
}

static struct capture judge(const struct draft *draft)
{
    const struct trial *trial = draft->trial;
    struct capture capture = {OBSTACLE_NONE};
    const struct phase *loop =
        trial->loop == NONE ? NULL : &trial->model->iterations->phases.items[trial->loop];
    if (loop && loop->starts.count > 1) {
        struct survey survey = survey_steps(trial->model->timeline, loop);
        capture.obstacle = obstacle_in_waits(draft, &survey);
        capture.waits = share_of(survey.waits, (int64_t)survey.steps);
    }
    if (capture.obstacle > OBSTACLE_WAITS)
        return capture;
    if (draft->language == LANGUAGE_CUPY && (capture.library = library_that_refuses(trial)))
        capture.obstacle = OBSTACLE_LIBRARY;
    if (draft->language == LANGUAGE_JAX || draft->language == LANGUAGE_TENSORFLOW ||
        (draft->language >= LANGUAGE_NUMBA && draft->language <= LANGUAGE_OPENACC))
        capture.obstacle = OBSTACLE_LANGUAGE;
    return capture;
}

struct capture capture_judge(const struct draft *draft)
{
    if (!draft->capture->is_judged)
        *draft->capture = judge(draft);
    draft->capture->is_judged = true;
    return *draft->capture;
}
