/* Where a tool does not say which thread an overhead was on, it is the tightest call's. */
#ifndef GPUGAP_TRACE_OVERHEADS_H
#define GPUGAP_TRACE_OVERHEADS_H

#include "trace.h"

/* Once the calls are in order: moves the overheads whose thread has tid 0. */
void overheads_place(struct trace *trace);

#endif
