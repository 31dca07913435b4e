/* What a tracer would record of one rank of a simulated job. */
#ifndef GPUGAP_TESTS_JOB_RECORDER_H
#define GPUGAP_TESTS_JOB_RECORDER_H

#include "job_simulator.h"
#include "src/trace/trace.h"

#define STALL_RANGE "load"

/* What the trace says of a kernel's calls. */
enum detail { DETAIL_NUMBERS, DETAIL_GROUPS, DETAIL_NONE, DETAIL_COUNT };

struct rank_view {
    enum detail detail;
    int64_t clock;  /* how far ahead it is */
    int first_step; /* that is traced */
    int lost_step;  /* whose first kernel that communicates is missing; or -1 */
    bool has_events;
};

/* Into a finished trace. */
void record_rank(const struct job_program *program, const struct job_timings *timings, int rank,
                 struct rank_view view, struct trace *trace);

#endif
