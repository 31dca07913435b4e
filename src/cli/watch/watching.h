/* Runs a program that is recorded all the time, into bounded space, beside a sentinel. */
#ifndef GPUGAP_CLI_WATCHING_H
#define GPUGAP_CLI_WATCHING_H

#include "sentinel.h"
#include "src/cli/record/recorder.h"

/*
 * Of the plan, the options are given, and the rest is filled in. Returns when the job has ended.
 * `*status` is the program's, or 125 to 127 with an error.
 */
MUST_CHECK struct error *watch_program(const struct recorder *recorder, struct sentinel_plan plan,
                                       char *const *command, int *status);

#endif
