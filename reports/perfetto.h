/* A trace in the Chrome JSON format that Perfetto opens, with explained gaps and launch arrows. */
#ifndef GPUGAP_REPORTS_PERFETTO_H
#define GPUGAP_REPORTS_PERFETTO_H

#include <stdio.h>

#include "src/base/json_writer.h"
#include "src/result/result.h"
#include "src/trace/trace.h"

/* One file, which may hold the traces of several ranks. */
struct perfetto_file {
    struct json_writer json;
    int64_t ids, arrows; /* how many processes and threads it has numbered so far; and arrows */
};

struct perfetto_file perfetto_open(FILE *out);
void perfetto_close(struct perfetto_file *file);

/*
 * `result` is the analysis of `trace`, and gives the gaps. `job` is that of all the file's traces,
 * which gives the clock and the collectives; for a single trace it is the same.
 */
void perfetto_add(struct perfetto_file *file, const struct trace *trace,
                  const struct result *result, const struct result *job);

#endif
