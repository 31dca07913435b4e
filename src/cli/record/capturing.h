/* Wakes paused jobs for a while, and turns the spools of their processes into one trace. */
#ifndef GPUGAP_CLI_CAPTURING_H
#define GPUGAP_CLI_CAPTURING_H

#include "gathering.h"
#include "job_folder.h"

struct capturer {
    struct pids pids; /* as paused_jobs_find takes them */
    const char *output;
    bool force, keep_arguments;
    int64_t duration, max_size; /* `max_size` may be -1 */
    int64_t last;               /* how much of a watched job's past to take instead; or -1 */
    struct trace_handler on_trace;
};

MUST_CHECK struct error *capturer_run(const struct capturer *capturer);

#endif
