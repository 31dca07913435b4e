/*
 * A job above its ranks. It reads only their logs, so traces and saved reports give the same.
 *
 * 1. line_ups.c gathers each channel's calls from all ranks, and clocks.c fits the clocks to them.
 * 2. matching.c says which calls are one collective. Where only samples show the waits, barriers.c
 *    takes its place. Either way, each rank's part splits into waiting and transfer.
 * 3. blame.c charges the waiting to the late rank, or to the one that it had waited for.
 * 4. job_replay.c runs the whole job again with changes. own_fixes.c tries the ranks' own fixes
 *    that way, and balance.c and communication.c those that only a job has.
 * 5. job_summary.c writes the figures.
 */
#ifndef GPUGAP_ANALYZERS_JOB_H
#define GPUGAP_ANALYZERS_JOB_H

#include "src/result/result.h"

/*
 * Completes a result, new or merged: sets its job and its straggler, replaces the ranks' findings
 * by the job's, puts it in order, and judges each device's health.
 */
void job_analyze(struct result *result);

#endif
