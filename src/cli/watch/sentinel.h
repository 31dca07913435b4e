/*
 * The process that checks a watched job every few seconds, saves what is slow, and deletes old
 * pieces. It stands apart from the job's gpugap, so that no analysis can delay a signal to the
 * program or lose its exit status, and it has the lowest priority but for idle work.
 */
#ifndef GPUGAP_CLI_SENTINEL_H
#define GPUGAP_CLI_SENTINEL_H

#include <sys/types.h>

#include "alarms.h"
#include "src/cli/record/job_folder.h"

struct sentinel_plan {
    const struct job_folder *folder;
    const char *stem, *command, *step; /* the last is --step's, or NULL */
    bool keep_arguments;
    int64_t keep;
    struct thresholds thresholds;
};

/* While this process has only one thread. */
MUST_CHECK struct error *sentinel_start(const struct sentinel_plan *plan, pid_t *sentinel);

/* It ends after a last check, once no process writes. A job that has failed waits for no other. */
void sentinel_dismiss(pid_t sentinel, bool has_failed);

#endif
