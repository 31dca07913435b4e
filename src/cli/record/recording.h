/* Runs a program under the collector, and turns its spools into one trace. */
#ifndef GPUGAP_CLI_RECORDING_H
#define GPUGAP_CLI_RECORDING_H

#include "src/cli/options.h"

/* It points into itself, so it must not be moved. A number that was not given is -1. */
struct recorder {
    const char *output;
    bool force, graph_nodes, no_call_sites;
    int64_t delay, duration, max_size, device_buffers, sample_rate;
    bool quiet;         /* says nothing of a trace that came out well */
    int program_output; /* a descriptor for the program's stdout, or -1 */
    /* Called once the trace exists. After a limit, the program is then still running. */
    struct error *(*on_trace)(const char *path, bool has_work, void *context);
    void *context;
    struct option options[10];
};

void recorder_init(struct recorder *recorder);
#define RECORDER_OPTIONS(recorder)                         \
    {                                                      \
        OPTION_MORE, NULL, (recorder)->options, NULL, NULL \
    }

/* Returns when the program has ended. `*status` is its status, or 125 to 127 with an error. */
MUST_CHECK struct error *recorder_run(const struct recorder *recorder, char *const *command,
                                      int *status);

#endif
