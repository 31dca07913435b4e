/*
 * run --measure. A recording shows which call comes about once a step. A second run only counts
 * that call, and the wait that ends the loop, and the trace is told when each of them returned
 * there. analyzers/fixes/measured.c makes a step's time of that.
 */
#ifndef GPUGAP_CLI_MEASURING_H
#define GPUGAP_CLI_MEASURING_H

#include "src/cli/load/load.h"
#include "src/cli/record/recorder.h"

/* Before the first run: whether there can be a second. */
MUST_CHECK struct error *measuring_check(const struct recorder *recorder);

/* Runs the command again, and adds to the trace at `path`. An error leaves that as it was. */
MUST_CHECK struct error *measure(const struct loader *loader, const char *path,
                                 char *const *command);

#endif
