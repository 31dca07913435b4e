/*
 * How 'gpugap capture' wakes the collectors of a paused job. Shared by both, so this header depends
 * on nothing.
 *
 * The job has a folder that only its user can enter. A request is a symbolic link there,
 * which is replaced at a stroke and read without a descriptor. A collector heeds it only
 * while the folder is its own user's and closed to others.
 *
 * A capture has two stages, so that all processes record the same stretch. First it asks with no
 * start; each collector switches CUPTI on, and answers by creating its spool. Then it gives the
 * start.
 */
#ifndef GPUGAP_PAUSED_JOB_H
#define GPUGAP_PAUSED_JOB_H

#include <inttypes.h>
#include <stdio.h>

#define JOB_ENV_FOLDER "GPUGAP_JOB" /* in place of SPOOL_ENV_FOLDER */
#define JOB_MEMBER "process-"       /* and the pid, of each process that has started CUDA */
#define JOB_REQUEST "request"

/* The request's text is these numbers, each with a space after it, and the folder for the spools.
 */
struct job_request {
    uint64_t id;          /* differs from one capture to the next */
    uint64_t from, until; /* in real time; `from` is JOB_NO_START in the first stage */
    uint64_t max_bytes;
};

#define JOB_NO_START UINT64_MAX
#define JOB_REQUEST_NUMBERS "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " "

/* Returns the folder for the spools, or NULL if the text is no request. */
static inline const char *job_request_parse(const char *text, struct job_request *request)
{
    int numbers_end = 0;
    sscanf(text, JOB_REQUEST_NUMBERS "%n", &request->id, &request->from, &request->until,
           &request->max_bytes, &numbers_end);
    return numbers_end && text[numbers_end] == '/' ? text + numbers_end : NULL;
}

#endif
