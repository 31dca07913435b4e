/* The GPU is busy, but with kernels that have too few blocks to use most of it. */
#include <assert.h>

#include "fix.h"

/*
 * Most programs have a few small kernels. Those that could share a launch are a fault where that
 * would save this much of the time. Of one launch a step, nothing shows that it can be cut finer,
 * so it must be nearly all that there is to mend.
 */
enum { LEAST_PERCENT_IF_MANY = 25, LEAST_PERCENT_IF_ONE = 70 };

static unsigned edit(const struct candidate *candidate)
{
    const struct visit *visit = &candidate->visit;
    if (!candidate->operation || visit->end_position - visit->first_position > 1 ||
        !room_is_wasted_by(candidate->model->timeline, candidate->operation))
        return 0;
    return EDIT_SPREAD;
}

struct kernel_time {
    uint32_t identity;
    int64_t time;
};

struct waste {
    int64_t time, spare;           /* of the kernels; what sharing launches would take off it */
    const struct operation *chief; /* the longest of the kernel that takes most of that time */
};

static struct waste waste_of(const struct trial *trial)
{
    const struct model *model = trial->model;
    struct waste waste = {0};
    CLEANUP(table_deinit) TABLE(struct kernel_time) kernels = {0};
    int64_t most = 0;
    EACH_EDITED_OPERATION (kernel, trial) {
        double time = (double)(kernel->end - kernel->start) * model->room.overlap;
        waste.time += (int64_t)time;
        waste.spare +=
            (int64_t)(time - time / room_side_by_side(&model->room, model->timeline, kernel));
        uint32_t identity = operation_identity(model->trace, kernel);
        int64_t sum = TABLE_ROW(&kernels, &identity)->time += kernel->end - kernel->start;
        waste.chief = sum > most ? kernel : waste.chief;
        most = max64(most, sum);
    }
    return waste;
}

static double launches_of(const struct trial *trial, const struct operation *kernel)
{
    return trial->model->room.small_launches[operation_identity(trial->model->trace, kernel)];
}

/* How much finer one launch's work can be cut is the programmer's to say. */
static bool comes_once_a_step(const struct trial *trial)
{
    return launches_of(trial, waste_of(trial).chief) < FEWEST_REPEATS - 0.5;
}

static int least_percent(const struct trial *trial)
{
    return comes_once_a_step(trial) ? LEAST_PERCENT_IF_ONE : LEAST_PERCENT_IF_MANY;
}

static bool is_promising(const struct trial *trial)
{
    struct waste waste = waste_of(trial);
    return waste.chief && waste.spare >= trial->scope->span.length / 100 * least_percent(trial);
}

static void write_unpromising(struct text *out, const struct trial *trial)
{
    text_format(
        out, "Filling the GPU would take %s of the time off its small kernels, which is under %d%%",
        format_share(waste_of(trial).spare, trial->scope->span.length).text, least_percent(trial));
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    const struct trial *trial = draft->trial;
    const struct trace *trace = trial->model->trace;
    struct waste waste = waste_of(trial);
    assert(waste.chief);
    int64_t blocks = waste.chief->amount,
            threads = operation_type(trace, waste.chief)->block.threads;
    operation_type_describe(out, trace, waste.chief->type);
    text_format(out, " runs with %s block%s", format_count(blocks).text, plural(blocks));
    if (threads)
        text_format(out, " of %s thread%s", format_count(threads).text, plural(threads));
    text_format(out, ", on a GPU that has %s multiprocessors. Such launches come ",
                format_count(draft->device->multiprocessors).text);
    draft_add_how_often(out, draft);
    text_format(
        out, ", and take %s of the time",
        format_share(min64(waste.time, trial->scope->span.length), trial->scope->span.length).text);
}

const struct fix fill_gpu_fix = {
    .id = "fill-gpu",
    .title = "Fill the GPU",
    .sees = CLASS(CALL_LAUNCH),
    .sees_captured = true,
    .edit = edit,
    .weight = BY_WORK,
    .helps_once = true,
    .recurs = recurs_if_thrice,
    .is_promising = is_promising,
    .write_unpromising = write_unpromising,
    .is_bound = comes_once_a_step,
    .is_open_ended = comes_once_a_step,
    .counts = counts_work,
    .write_evidence = write_evidence,
};
