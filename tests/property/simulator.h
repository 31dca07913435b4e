/*
 * Runs a program by CUDA's rules, moment by moment. It is the judge of the replay, and shares no
 * code with it: where the replay keeps a recording's order, this finds out what happens next.
 */
#ifndef GPUGAP_TESTS_SIMULATOR_H
#define GPUGAP_TESTS_SIMULATOR_H

#include "program.h"

/* When an instruction's call ran, and its work on the GPU if it has any. */
struct timing {
    int64_t call_start, call_end, work_start, work_end;
};

struct timings {
    struct timing *of[THREAD_LIMIT]; /* by instruction */
    int64_t end;                     /* of the last work */
    bool queue_filled, lacked_room;
};

void simulate(const struct program *program, struct timings *timings);
void timings_deinit(struct timings *timings);

static inline bool has_work(const struct instruction *instruction)
{
    return instruction->action <= DO_DOWNLOAD;
}

#endif
