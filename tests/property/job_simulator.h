/*
 * Runs a job by the rules of CUDA and NCCL. It is the judge of the job's analysis, and shares no
 * code with it: it knows what waits for what, where the analysis has only times.
 */
#ifndef GPUGAP_TESTS_JOB_SIMULATOR_H
#define GPUGAP_TESTS_JOB_SIMULATOR_H

#include "job_program.h"

struct job_timing {
    int64_t call_start, call_end, work_start, work_end; /* the last three are 0 until known */
};

struct job_timings {
    struct job_timing *of[RANK_LIMIT]; /* by instruction */
    int64_t step;                      /* the mean, from the end of the first to that of the last */
};

void simulate_job(const struct job_program *program, struct job_timings *timings);
void job_timings_deinit(struct job_timings *timings);

#endif
