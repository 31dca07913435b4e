#include "job_program.h"

#include "src/base/table.h"
#include "tests/unit/unit.h"

enum { US = 1000, WORLD = 0, PAIRS = 100, LIKE_RANKS = 200, LINKS = 300 };

static int between(uint64_t *seed, int least, int most)
{
    return least + (int)draw(seed, most - least + 1);
}

struct job_plan job_plan_draw(uint64_t seed)
{
    struct job_plan plan = {seed};
    seed = seed * 2654435761U + 17;
    plan.shape = (enum shape)draw(&seed, SHAPE_COUNT);
    plan.fault = (enum fault)draw(&seed, FAULT_COUNT);
    plan.stages = between(&seed, 2, 4);
    plan.ranks = plan.shape == SHAPE_PIPELINE ? plan.stages * between(&seed, 1, 2)
                 : plan.shape == SHAPE_TENSOR ? 2 * between(&seed, 2, 4)
                 : plan.shape == SHAPE_HALO   ? between(&seed, 3, 8)
                                              : between(&seed, 2, RANK_LIMIT);
    plan.steps = between(&seed, 10, 30);
    plan.culprit = between(&seed, 0, plan.ranks - 1);
    plan.parts = between(&seed, 2, 6);
    plan.kernel = (int64_t)between(&seed, 300, 3000) * US;
    plan.transfer = plan.kernel * between(&seed, 3, 80) / 100;
    plan.stall = plan.kernel * plan.parts * between(&seed, 40, 400) / 100;
    plan.slowness = between(&seed, 115, 250) / 100.0;
    plan.syncs = draw(&seed, 4) > 0;
    plan.is_eager = draw(&seed, 2);
    plan.also_reduces = draw(&seed, 2);
    return plan;
}

struct count {
    int key[3], count;
};

struct writer {
    struct job_program *program;
    const struct job_plan *plan;
    int rank, step;
    uint64_t seed; /* for the noise, which is the same with and without the fault */
    double slowness;
    TABLE(struct count) counts;
};

static struct job_instruction *add(struct writer *writer, enum job_action action, int stream,
                                   int64_t length)
{
    struct job_instruction *added = ARRAY_PUSH(&writer->program->ranks[writer->rank].code);
    *added = (struct job_instruction){action, stream, writer->step, .length = length};
    return added;
}

/* Kernels vary by 1% either way. */
static void compute(struct writer *writer, int name, int64_t length)
{
    double noise = between(&writer->seed, 9900, 10100) / 10000.0;
    add(writer, JOB_KERNEL, COMPUTING, (int64_t)((double)length * noise * writer->slowness))->name =
        name;
}

static void add_message(struct writer *writer, struct job_instruction *meeting,
                        struct message message)
{
    const int key[] = {message.group, message.from, message.to};
    message.number = ++TABLE_ROW(&writer->counts, &key)->count;
    meeting->messages[meeting->message_count++] = message;
}

static void reduce(struct writer *writer, enum job_action action, int stream, int group, int size)
{
    add_message(writer, add(writer, action, stream, writer->plan->transfer),
                (struct message){group, size, -1, -1});
}

static void pass(struct writer *writer, int from, int to)
{
    add_message(writer, add(writer, JOB_MEET, COMPUTING, writer->plan->transfer / 4),
                (struct message){LINKS, writer->plan->ranks, from, to});
}

/* All forward passes, and then all backward ones. */
static void write_pipeline(struct writer *writer)
{
    const struct job_plan *plan = writer->plan;
    int rank = writer->rank, stage = rank % plan->stages;
    for (int turn = 0; turn < 2 * plan->parts; turn++) {
        int way = turn < plan->parts ? 1 : -1;
        if (stage - way >= 0 && stage - way < plan->stages)
            pass(writer, rank - way, rank);
        compute(writer, way + 1, way > 0 ? plan->kernel / 2 : plan->kernel);
        if (stage + way >= 0 && stage + way < plan->stages)
            pass(writer, rank, rank + way);
    }
    if (plan->ranks > plan->stages)
        reduce(writer, JOB_MEET, COMPUTING, LIKE_RANKS + stage, 2);
}

static void write_halo(struct writer *writer)
{
    const struct job_plan *plan = writer->plan;
    for (int part = 0; part < plan->parts; part++) {
        compute(writer, part, plan->kernel);
        struct job_instruction *exchange = add(writer, JOB_MEET, COMPUTING, plan->transfer / 2);
        for (int side = -1; side <= 1; side += 2) {
            int neighbour = (writer->rank + side + plan->ranks) % plan->ranks;
            add_message(writer, exchange,
                        (struct message){LINKS, plan->ranks, writer->rank, neighbour});
            add_message(writer, exchange,
                        (struct message){LINKS, plan->ranks, neighbour, writer->rank});
        }
    }
    if (plan->also_reduces)
        reduce(writer, JOB_MEET, COMPUTING, WORLD, plan->ranks);
}

static void write_layers(struct writer *writer)
{
    const struct job_plan *plan = writer->plan;
    for (int part = 0; part < plan->parts; part++) {
        compute(writer, part, plan->kernel);
        if (plan->shape == SHAPE_TENSOR)
            reduce(writer, JOB_MEET, COMPUTING, PAIRS + writer->rank / 2, 2);
        if (plan->shape == SHAPE_OVERLAPPED) {
            add(writer, JOB_ORDER, EXCHANGING, 0);
            reduce(writer, JOB_MEET, EXCHANGING, WORLD, plan->ranks);
        }
    }
    if (plan->shape == SHAPE_HOST) {
        add(writer, JOB_SYNC, COMPUTING, 0);
        reduce(writer, JOB_MEET_ON_HOST, COMPUTING, WORLD, plan->ranks);
    } else if (plan->shape == SHAPE_OVERLAPPED) {
        add(writer, JOB_ORDER, COMPUTING, 0);
    } else if (plan->shape == SHAPE_TENSOR) {
        reduce(writer, JOB_MEET, COMPUTING, LIKE_RANKS + writer->rank % 2, plan->ranks / 2);
    } else {
        reduce(writer, JOB_MEET, COMPUTING, WORLD, plan->ranks);
    }
}

static void write_step(struct writer *writer, bool is_mended)
{
    const struct job_plan *plan = writer->plan;
    add(writer, JOB_STEP, COMPUTING, 0);
    int stalled = plan->fault == FAULT_HOST     ? plan->culprit
                  : plan->fault == FAULT_MOVING ? (plan->culprit + writer->step) % plan->ranks
                                                : -1;
    if (stalled == writer->rank && !is_mended)
        add(writer, JOB_STALL, COMPUTING, plan->stall);
    (plan->shape == SHAPE_PIPELINE ? write_pipeline
     : plan->shape == SHAPE_HALO   ? write_halo
                                   : write_layers)(writer);
    compute(writer, 99, plan->kernel / 5);
    if (plan->syncs)
        add(writer, JOB_SYNC, COMPUTING, 0);
}

void job_program_write(struct job_plan plan, bool is_mended, struct job_program *program)
{
    *program = (struct job_program){plan};
    for (int rank = 0; rank < plan.ranks; rank++) {
        struct writer writer = {program, &plan, rank, .seed = plan.seed * 31 + (uint64_t)rank,
                                .slowness = 1};
        if (plan.fault == FAULT_GPU && !is_mended && rank == plan.culprit)
            writer.slowness = plan.slowness;
        if (plan.fault == FAULT_GPU && is_mended && plan.shape == SHAPE_PIPELINE)
            writer.slowness = 1 + (plan.slowness - 1) / plan.ranks;
        for (; writer.step < plan.steps; writer.step++)
            write_step(&writer, is_mended);
        table_deinit(&writer.counts);
    }
}

void job_program_deinit(struct job_program *program)
{
    for (int rank = 0; rank < RANK_LIMIT; rank++)
        array_deinit(&program->ranks[rank].code);
}
