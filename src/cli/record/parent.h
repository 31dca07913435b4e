/*
 * The command's part in a block, a stretch that a running program has recorded of itself. That
 * program starts gpugap as its child for each block, and src/python/gpugap/_block.py is the other
 * side of this:
 *
 * 1. gpugap writes the collector's settings to stdout, each as NAME=value and a zero, then
 *    "ready", and closes it. There are no settings if another profiler is attached.
 * 2. The parent puts them into its environment, and calls gpugap_block_begin.
 * 3. Once gpugap_block_end is done, it sends SIGUSR1, or SIGUSR2 if the block failed.
 * 4. gpugap writes the trace. It says nothing on stderr unless something is wrong with that.
 */
#ifndef GPUGAP_CLI_PARENT_H
#define GPUGAP_CLI_PARENT_H

#include "recorder.h"

struct block_plan {
    const char *name;    /* what reports call the block */
    char *const *copies; /* as in a symbolizer */
    int64_t loaded_at;   /* in seconds: a source file that is newer may not be what runs */
};

MUST_CHECK struct error *recorder_run_parent(const struct recorder *recorder,
                                             struct block_plan plan);

/* Why no block could be recorded here, or NULL. The caller owns the string. */
char *parent_obstacle(void);

#endif
