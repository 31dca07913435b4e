/* A capture of watched jobs, which takes what they have kept. */
#ifndef GPUGAP_CLI_RECALLING_H
#define GPUGAP_CLI_RECALLING_H

#include "capturing.h"
#include "job_search.h"

MUST_CHECK struct error *recall_watched(const struct capturer *capturer,
                                        const struct paused_jobs *jobs);

#endif
