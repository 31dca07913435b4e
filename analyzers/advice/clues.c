#include "clues.h"

#include "analyzers/timeline/vendor.h"
#include "src/trace/packages.h"
#include "src/trace/stacks.h"

/* Stretches that are shorter on average are more likely an interpreter than a loader. */
#define SHORT_STRETCH (MILLISECOND / 2)

static const struct trace *trace_of(const struct draft *draft)
{
    return draft->trial->model->trace;
}

/* A range may be an operator. An older PyTorch's keeps a comma and its numbers. */
static bool is_at(const struct draft *draft, const char *package, const char *names)
{
    const struct place *place = draft->place;
    OWNED char *range = format_string("%.*s", (int)strcspn(place->range, ","), place->range);
    return is_among(place->package, package) &&
           (is_among(place->via, names) || is_among(place->function, names) ||
            is_among(range, names));
}

/* The answer is the same for every finding of every device. The strings must be literals. */
static bool ask_trace(const struct draft *draft, struct trace_question question)
{
    struct host_index *host = draft->trial->model->timeline->host;
    size_t known = host->answers.count;
    struct trace_answer *answer = TABLE_ROW(&host->answers, &question);
    if (host->answers.count > known)
        answer->holds = question.ask(host, &question);
    return answer->holds;
}

static bool has_frame(const struct host_index *host, const struct trace_question *question)
{
    ARRAY_EACH (frame, &host->trace->frames)
        if (frame_is_among(host->trace, frame, question->package, question->names))
            return true;
    return false;
}

static bool has_kernel(const struct host_index *host, const struct trace_question *question)
{
    ARRAY_EACH (type, &host->trace->types)
        if (vendor_kernel_matches(question->names, trace_name(host->trace, type->name)))
            return true;
    return false;
}

static bool has_label(const struct host_index *host, const struct trace_question *question)
{
    for (uint32_t label = 1; label < names_count(&host->ranges.labels); label++)
        if (is_among(range_label(&host->ranges, label), question->names))
            return true;
    return false;
}

static bool uses(const struct draft *draft, const char *package, const char *functions)
{
    return ask_trace(draft, (struct trace_question){has_frame, package, functions});
}

static bool calls(const struct draft *draft, const char *names)
{
    ARRAY_EACH (api, &trace_of(draft)->apis)
        if (is_among(trace_name(trace_of(draft), api->name), names))
            return true;
    return false;
}

static bool runs(const struct draft *draft, const char *glob)
{
    return ask_trace(draft, (struct trace_question){has_kernel, .names = glob});
}

static bool marks(const struct draft *draft, const char *names)
{
    return ask_trace(draft, (struct trace_question){has_label, .names = names}) ||
           uses(draft, "", names);
}

static bool is_true(const struct clue *clue, const struct draft *draft)
{
    switch (clue->kind) {
    case CLUE_UNDER:
        return bottleneck_is_under(draft, clue->package, clue->names);
    case CLUE_AT:
        return is_at(draft, clue->package, clue->names);
    case CLUE_FIRST:
        return draft->finding->apis.count && is_among(draft->finding->apis.items[0], clue->names);
    case CLUE_USES:
        return uses(draft, clue->package, clue->names);
    case CLUE_CALLS:
        return calls(draft, clue->names);
    case CLUE_MAKES:
        return draft_makes_call(draft, clue->names);
    case CLUE_LANGUAGE:
        return draft->language == clue->language;
    case CLUE_ACTIVITY:
        return bottleneck_has_activity(draft, clue->activity);
    case CLUE_TEST:
        return clue->test(draft);
    default:
        return true;
    }
}

bool clue_holds(const struct clue *clue, const struct draft *draft)
{
    return is_true(clue, draft) != clue->is_negated;
}

/* Inductor's names for its kernels, and Dynamo's for its regions. */
bool is_compiled(const struct draft *draft)
{
    return runs(draft, "triton_???_fused*") || marks(draft, "Torch-Compiled Region*");
}

bool only_generates(const struct draft *draft)
{
    return uses(draft, "transformers", "generate") && !uses(draft, "transformers", TRAINER_LOOP);
}

bool uses_ddp(const struct draft *draft)
{
    return marks(draft, "DistributedDataParallel.forward|_run_ddp_forward");
}

static bool has_mpi(const struct host_index *host, const struct trace_question *question)
{
    (void)question;
    ARRAY_EACH (frame, &host->trace->frames)
        if (is_among(base_name(trace_name(host->trace, frame->module)), "libmpi*") ||
            frame_is_among(host->trace, frame, "mpi4py", ""))
            return true;
    return false;
}

bool uses_mpi(const struct draft *draft)
{
    return ask_trace(draft, (struct trace_question){has_mpi}) || marks(draft, "MPI_*|PMPI_*");
}

bool has_loader(const struct draft *draft)
{
    return marks(draft, "enumerate(DataLoader)#*") || uses(draft, "torch", "_next_data");
}

bool pool_is_known(const struct draft *draft)
{
    return draft->trial->model->timeline->host->facts.has_pool;
}

bool pool_releases(const struct draft *draft)
{
    return draft->trial->model->timeline->host->facts.pool_releases;
}

bool is_stall(const struct draft *draft)
{
    int64_t gap = draft->finding->worst_gap_ns;
    bool is_in_slow_step = false;
    ARRAY_EACH (step, &draft->device->slow_steps.slowest)
        is_in_slow_step |= step->start_ns <= gap && gap < step->start_ns + step->duration_ns;
    return !draft->finding->recurring && gap >= 0 &&
           (gap == draft->device->stall_ns || is_in_slow_step);
}

bool is_once(const struct draft *draft)
{
    return !draft->finding->recurring && !is_stall(draft);
}

bool has_steps(const struct draft *draft)
{
    return draft->trial->model->iterations->count > 0;
}

bool is_in_library(const struct draft *draft)
{
    const struct place *place = draft->place;
    return place->file[0] && place->package[0] && !is_internal_package(place->package);
}

bool is_held_by_thread(const struct draft *draft)
{
    return draft->finding->waited_on[0];
}

bool is_mostly_loading(const struct draft *draft)
{
    return is_most_of(draft->trial->fix_costs->tally->causes[CAUSE_LOADING],
                      draft->trial->cost.total);
}

static unsigned first_flags(const struct draft *draft)
{
    return draft->finding->apis.count ? call_classify(draft->finding->apis.items[0]).flags : 0;
}

bool pins_memory(const struct draft *draft)
{
    return first_flags(draft) & CALL_PINNED;
}

bool creates_objects(const struct draft *draft)
{
    return first_flags(draft) & CALL_CREATES;
}

bool answer_varies(const struct draft *draft)
{
    return first_flags(draft) & CALL_VARIES;
}

static bool frees_with(const struct draft *draft, unsigned flags)
{
    ARRAY_EACH (charge, &draft->trial->charges.all) {
        struct call_kind kind = trace_of(draft)->apis.items[charge->key.api].kind;
        if (kind.class == CALL_FREE && (kind.flags & flags) == flags)
            return true;
    }
    return false;
}

bool frees_to_pool(const struct draft *draft)
{
    return frees_with(draft, CALL_ASYNC);
}

bool only_allocates(const struct draft *draft)
{
    return !frees_with(draft, 0);
}

/* PyTorch follows a copy that does not block with a sync. */
static bool is_edited_or_waited_for(const struct trial *trial, uint32_t call)
{
    const struct call *calls = trial->model->trace->calls.items;
    return trial_edits(trial, call) ||
           (call + 1 < trial->model->trace->calls.count &&
            calls[call + 1].thread == calls[call].thread && trial_edits(trial, call + 1) &&
            call_is_sync(call_kind_of(trial->model->trace, &calls[call + 1]).class));
}

static bool copies_mostly(const struct draft *draft, enum direction direction)
{
    const struct timeline *timeline = draft->trial->model->timeline;
    const struct trace *trace = timeline->trace;
    const struct place *place = draft->place;
    int64_t majority = 0;
    for (const struct operation *copy = timeline->operations;
         copy < timeline->operations + timeline->count; copy++) {
        enum direction own = operation_type(trace, copy)->direction;
        if ((own != COPY_TO_DEVICE && own != COPY_TO_HOST) || copy->launch == NONE ||
            !is_edited_or_waited_for(draft->trial, copy->launch))
            continue;
        const struct site *site = &trace->sites.items[timeline_launch(timeline, copy)->site];
        if (site->line == place->line && strcmp(trace_name(trace, site->file), place->file) == 0 &&
            strcmp(trace_name(trace, site->function), place->function) == 0)
            majority += own == direction ? 1 : -1;
    }
    return majority > 0;
}

bool uploads(const struct draft *draft)
{
    return copies_mostly(draft, COPY_TO_DEVICE);
}

bool downloads(const struct draft *draft)
{
    return copies_mostly(draft, COPY_TO_HOST);
}

bool reads_group_sizes(const struct draft *draft)
{
    return draft->finding->blockers.count &&
           is_among(draft->finding->blockers.items[0].place.via, "aten::where*|aten::nonzero*");
}

bool launches_many(const struct draft *draft)
{
    return !draft->trial->fix->is_open_ended(draft->trial);
}

bool has_short_stretches(const struct draft *draft)
{
    return draft->trial->cost.total < draft->count * SHORT_STRETCH;
}

/* PyTorch's loader calls _utils/fetch.py in the main process only where it has no workers. */
bool is_in_plain_loader(const struct draft *draft)
{
    return bottleneck_is_under(draft, "torch", "fetch") ||
           (is_at(draft, "torch", LOADER_NAME) && uses(draft, "torch", "fetch")) ||
           is_at(draft, "", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__");
}

bool compiles(const struct draft *draft)
{
    return draft->trial->fix->bottleneck == BOTTLENECK_COMPILE;
}

bool keeps_metrics(const struct draft *draft)
{
    return bottleneck_has_purpose(draft, PURPOSE_METRICS);
}

bool touches_torchmetrics(const struct draft *draft)
{
    return bottleneck_touches(draft, "torchmetrics", "", false);
}

bool runs_jax_eagerly(const struct draft *draft)
{
    return bottleneck_touches(draft, "jax", "", false);
}

/* JAX uploads a NumPy argument at each call. An eager operation's scalars are far smaller. */
bool passes_numpy_to_jax(const struct draft *draft)
{
    enum { LEAST_ARRAY_BYTES = 1024 };
    const struct timeline *timeline = draft->trial->model->timeline;
    int64_t arrays = 0, steps = trial_steps(draft->trial);
    if (draft->language != LANGUAGE_JAX || !steps ||
        !(dispatches_jax(draft) || runs_jax_eagerly(draft)) ||
        bottleneck_touches(draft, "jax",
                           "apply_primitive|bind*|deferring_binary_op|*rewriting_take", false))
        return false;
    for (const struct operation *copy = timeline->operations;
         copy < timeline->operations + timeline->count; copy++)
        arrays += operation_type(timeline->trace, copy)->direction == COPY_TO_DEVICE &&
                  copy->amount >= LEAST_ARRAY_BYTES &&
                  intervals_touch(draft->trial->scope->span.intervals, copy->start, copy->end);
    return is_regular(arrays, steps);
}

bool dispatches_jax(const struct draft *draft)
{
    return draft->place->function[0] && bottleneck_touches(draft, "jax_plugins|jaxlib", "", true);
}

bool is_under_quota(const struct draft *draft)
{
    return strstr(bottleneck_reason(draft), "quota");
}

bool is_under_affinity(const struct draft *draft)
{
    return strstr(bottleneck_reason(draft), "affinity");
}
