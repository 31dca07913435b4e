/*
 * A launcher may start one 'gpugap watch' for each rank. The one with the lowest pid on a host then
 * checks and saves them all, and leaves what it knows in each one's folder.
 */
#ifndef GPUGAP_CLI_COMPANY_H
#define GPUGAP_CLI_COMPANY_H

#include "alarms.h"
#include "src/cli/record/job_search.h"

/* Into an empty list, by pid: the watched job with that gpugap, and those of the other ranks. */
void company_find(const struct job_folder *own, struct paused_jobs *jobs);

void company_tell(const struct paused_jobs *jobs, const struct watch_memory *memory);

/* Leaves `memory` as it is, unless something later has been told. */
void company_listen(const struct job_folder *own, struct watch_memory *memory);

#endif
