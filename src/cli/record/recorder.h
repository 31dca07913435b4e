/* What record and run are told of how to record, and the environment that tells the collector. */
#ifndef GPUGAP_CLI_RECORDER_H
#define GPUGAP_CLI_RECORDER_H

#include "collectors/workers/workers.h"
#include "gathering.h"
#include "src/base/files.h"
#include "src/cli/options.h"

/* It points into itself, so it must not be moved. A number that was not given is -1. */
struct recorder {
    const char *output;
    bool force, graph_nodes, no_call_sites, cpu_timer, keep_arguments;
    int64_t delay, duration, max_size, device_buffers, sample_rate;
    bool quiet;                    /* says nothing of a trace that came out well */
    int program_output;            /* a descriptor for the program's stdout, or -1 */
    struct trace_handler on_trace; /* after a limit, the program is then still running */
    struct option options[7], collector_options[6]; /* the first hold the second */
};

void recorder_init(struct recorder *recorder);
#define RECORDER_OPTIONS(recorder)                         \
    {                                                      \
        OPTION_MORE, NULL, (recorder)->options, NULL, NULL \
    }

#define COLLECTOR_OPTIONS(recorder)                                  \
    {                                                                \
        OPTION_MORE, NULL, (recorder)->collector_options, NULL, NULL \
    }

MUST_CHECK struct error *recorder_check(const struct recorder *recorder);

/* Where and when the collectors record. Either folder is "". */
struct collector_plan {
    const char *spools, *job;
    int64_t from, until;    /* in real time; 0 for no limit */
    int64_t watch_patience; /* 0 unless it is watched */
};

/* Adds "NAME=value" for each of the collector's settings, and plans the workers' sampling. */
MUST_CHECK struct error *recorder_add_settings(const struct recorder *recorder,
                                               struct collector_plan plan,
                                               struct path_list *settings,
                                               struct workers_plan *workers);

/* As a shell would take it. The caller owns the string. */
char *command_text(char *const *command);

#endif
