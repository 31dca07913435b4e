/* Finds the paused jobs that a capture is meant for. */
#ifndef GPUGAP_CLI_JOB_SEARCH_H
#define GPUGAP_CLI_JOB_SEARCH_H

#include "job_folder.h"

struct paused_jobs {
    ARRAY(struct job_folder) list;
};

void paused_jobs_deinit(struct paused_jobs *jobs);

/* Adds all of this user's on this host, watched ones too. */
MUST_CHECK struct error *paused_jobs_list(struct paused_jobs *jobs);

/*
 * A pid stands for the job that it is part of, or for all that run under it. With none, the user
 * must have just one job.
 */
MUST_CHECK struct error *paused_jobs_find(const struct pids *pids, struct paused_jobs *jobs);

#endif
