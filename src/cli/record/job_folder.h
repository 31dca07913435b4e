/*
 * A paused job's folder, as collectors/paused_job.h describes it. Its gpugap holds a file in it
 * open, so /proc leads to it whatever $TMPDIR another shell has, and only while that gpugap lives.
 */
#ifndef GPUGAP_CLI_JOB_FOLDER_H
#define GPUGAP_CLI_JOB_FOLDER_H

#include "collectors/paused_job.h"
#include "src/base/memory.h"

struct job_folder {
    char *path;
    int64_t pid;          /* of its gpugap */
    char *stem, *command; /* what its traces are named after, and what it runs */
    bool keeps_arguments;
    bool is_watched; /* then it takes no requests, and its spools lie in the folder itself */
    int held[2];     /* descriptors, or -1 */
};

struct pids {
    ARRAY(int64_t) list;
};

/* For the job's own gpugap. The folder is temporary. */
MUST_CHECK struct error *job_folder_create(const char *stem, const char *command,
                                           bool keep_arguments, bool is_watched,
                                           struct job_folder *folder);
void job_folder_destroy(struct job_folder *folder);

/* For any other. Returns whether that process is the gpugap of a paused job of this user's. */
bool job_folder_open(int64_t pid, struct job_folder *folder);
void job_folder_close(struct job_folder *folder);

/* Fails if another capture has it. It is given up on closing, or when this process dies. */
MUST_CHECK struct error *job_folder_claim(struct job_folder *folder);

/* Adds the job's processes that have started CUDA and are alive. */
void job_folder_list_members(const struct job_folder *folder, struct pids *members);

/* Whether its gpugap or any such process is alive. */
bool job_folder_is_in_use(const struct job_folder *folder);

/* Replaces any earlier request. A job that has ended is no error. */
MUST_CHECK struct error *job_folder_ask(const struct job_folder *folder, struct job_request request,
                                        const char *spools);
void job_folder_withdraw(const struct job_folder *folder);

#endif
