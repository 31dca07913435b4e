/* Paths that are known for one trace before either is read. */
#ifndef GPUGAP_CLI_TWINS_H
#define GPUGAP_CLI_TWINS_H

#include "src/cli/options.h"

/* Keeps one path to each file, and of a trace's several forms the best one to read. */
void twins_drop(struct words *paths);

#endif
