/* Runs a program under the collector, and turns its spools into one trace. */
#ifndef GPUGAP_CLI_RECORDING_H
#define GPUGAP_CLI_RECORDING_H

#include "recorder.h"

/* Returns when the program has ended. `*status` is its status, or 125 to 127 with an error. */
MUST_CHECK struct error *recorder_run(const struct recorder *recorder, char *const *command,
                                      int *status);

#endif
