/* A trace in the Chrome JSON format that Perfetto opens, with explained gaps and launch arrows. */
#ifndef GPUGAP_REPORTS_PERFETTO_H
#define GPUGAP_REPORTS_PERFETTO_H

#include <stdio.h>

#include "src/base/json_writer.h"
#include "src/result/result.h"
#include "src/trace/part.h"

/* One file, which may hold the traces of several ranks. */
struct perfetto_file {
    struct json_writer json;
    int64_t ids, arrows; /* how many processes and threads it has numbered so far; and arrows */
};

struct perfetto_file perfetto_open(FILE *out);
void perfetto_close(struct perfetto_file *file);

/*
 * Begins one trace, of which the events in `shown` are written. `result` is its analysis. `job` is
 * that of all the file's traces, which gives the clock and the collectives; for a single trace it
 * is the same.
 */
struct exporter *perfetto_begin(struct perfetto_file *file, const struct trace *trace,
                                struct time_span shown, const struct result *result,
                                const struct result *job);

/* For each device's gaps, in order of time. `context` is the exporter. */
void perfetto_put_gap(void *context, uint32_t device, const struct gap_result *gap);

/* Writes the events, and releases the exporter. */
void perfetto_finish(struct exporter *exporter);

#endif
