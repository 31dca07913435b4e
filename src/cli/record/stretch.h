/* The last stretch of watched jobs, as a trace. Reading it needs nothing of their processes. */
#ifndef GPUGAP_CLI_STRETCH_H
#define GPUGAP_CLI_STRETCH_H

#include "collectors/import/symbols/symbolizer.h"
#include "job_search.h"
#include "src/trace/part.h"
#include "trace_path.h"

/*
 * Into a new trace, finished: all that the jobs have from `from` on. `*covered` is how much of that
 * they all still have. `symbolizer` may be NULL.
 */
MUST_CHECK struct error *stretch_read(const struct paused_jobs *jobs, int64_t from,
                                      struct symbolizer *symbolizer, struct trace *trace,
                                      struct time_span *covered);

/* Writes the trace under the name that was reserved. */
MUST_CHECK struct error *stretch_save(struct trace *trace, const char *command, bool keep_arguments,
                                      struct trace_path *path);

#endif
