/* A made-up job: what each rank's one thread does, call by call. Times are nanoseconds. */
#ifndef GPUGAP_TESTS_JOB_PROGRAM_H
#define GPUGAP_TESTS_JOB_PROGRAM_H

#include "src/base/memory.h"

enum { RANK_LIMIT = 12, MESSAGE_LIMIT = 4, COMPUTING = 0, EXCHANGING = 1, JOB_STREAMS = 2 };

enum shape {
    SHAPE_DATA,       /* one all-reduce after the work */
    SHAPE_OVERLAPPED, /* buckets of them on a second stream, beside the work */
    SHAPE_TENSOR,     /* pairs reduce after each layer, and then like ranks do */
    SHAPE_PIPELINE,   /* one or two of them, with microbatches */
    SHAPE_HALO,       /* a ring of neighbours */
    SHAPE_HOST,       /* a sync, and a collective on the host */
    SHAPE_COUNT
};

enum fault { FAULT_NONE, FAULT_HOST, FAULT_GPU, FAULT_MOVING, FAULT_COUNT };

struct job_plan {
    uint64_t seed;
    enum shape shape;
    enum fault fault;
    int ranks, steps, culprit;
    int stages, parts; /* of a pipeline; and the layers, buckets or microbatches of a step */
    int64_t kernel, transfer, stall;
    double slowness; /* of the culprit's GPU */
    bool syncs, is_eager, also_reduces;
};

enum job_action {
    JOB_STEP,  /* a step begins */
    JOB_STALL, /* in host code */
    JOB_KERNEL,
    JOB_MEET, /* a kernel that communicates */
    JOB_MEET_ON_HOST,
    JOB_ORDER, /* `stream` waits for all that is in the other one */
    JOB_SYNC,
};

/* One call in a kernel. Those of a group with equal ends and numbers belong together. */
struct message {
    int group, size;
    int from, to; /* ranks, or -1 for a collective */
    int number;
};

struct job_instruction {
    enum job_action action;
    int stream, step, name;
    int64_t length; /* of a stall, a kernel or a transfer */
    int message_count;
    struct message messages[MESSAGE_LIMIT];
};

struct job_program {
    struct job_plan plan;
    struct {
        ARRAY(struct job_instruction) code;
    } ranks[RANK_LIMIT];
};

struct job_plan job_plan_draw(uint64_t seed);

/*
 * `is_mended` leaves the fault out, and all else the same. A pipeline's slow stage hands its
 * surplus to all ranks.
 */
void job_program_write(struct job_plan plan, bool is_mended, struct job_program *program);
void job_program_deinit(struct job_program *program);

#endif
