/* What a tracer would record of a simulated run. */
#ifndef GPUGAP_TESTS_RECORDER_H
#define GPUGAP_TESTS_RECORDER_H

#include "simulator.h"
#include "src/trace/trace.h"

/* Into a finished trace. The first thread's iterations are ranges. */
void record_run(const struct program *program, const struct timings *timings, struct trace *trace);

#endif
