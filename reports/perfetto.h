/* A trace in the Chrome JSON format that Perfetto opens, with explained gaps and launch arrows. */
#ifndef GPUGAP_REPORTS_PERFETTO_H
#define GPUGAP_REPORTS_PERFETTO_H

#include <stdio.h>

#include "src/result/result.h"
#include "src/trace/trace.h"

/* `result` is the analysis of `trace`, and gives the gaps. */
void perfetto_write(const struct trace *trace, const struct result *result, FILE *out);

#endif
