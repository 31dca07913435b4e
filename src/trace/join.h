/* Which call each operation, link and copy's ends belong to. A part of trace_finish. */
#ifndef GPUGAP_TRACE_JOIN_H
#define GPUGAP_TRACE_JOIN_H

#include "trace.h"

/* The calls must be in order. It leaves the links and the copies' ends ordered by call. */
void trace_join_to_calls(struct trace *trace);

#endif
