/* Runs a program with its collectors dormant, for captures to wake. */
#ifndef GPUGAP_CLI_PAUSING_H
#define GPUGAP_CLI_PAUSING_H

#include "recorder.h"

/* Returns when the job has ended. `*status` is the program's, or 125 to 127 with an error. */
MUST_CHECK struct error *recorder_run_paused(const struct recorder *recorder, char *const *command,
                                             int *status);

#endif
