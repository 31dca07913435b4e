/* Keeps the report of a job with many ranks small. */
#ifndef GPUGAP_ANALYZERS_TRIM_H
#define GPUGAP_ANALYZERS_TRIM_H

#include "src/result/result.h"

/*
 * Before a result is saved or put on a page. The ranks' logs go, unless more ranks may yet be
 * merged in. Of many devices, only those that matter keep their rows. Each of the others is `like`
 * one that makes the same calls, or like itself if none of those was kept.
 */
void job_trim(struct result *result);

/* For comparing: gives each trimmed device a copy of the calls and work of the one that it is like.
 */
void job_untrim(struct result *result);

#endif
