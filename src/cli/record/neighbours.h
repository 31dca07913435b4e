/* Other processes on a recording's GPUs, as NVIDIA's management library lists them. */
#ifndef GPUGAP_CLI_NEIGHBOURS_H
#define GPUGAP_CLI_NEIGHBOURS_H

#include "src/trace/trace.h"

/* Notes those that are there now, if any. `is_running` says that the trace's own may be too. */
void neighbours_note(struct trace *trace, bool is_running);

#endif
