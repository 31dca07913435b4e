/* Some tools do not say which thread an overhead was on. It is that of the tightest call around it.
 */
#ifndef GPUGAP_TRACE_OVERHEADS_H
#define GPUGAP_TRACE_OVERHEADS_H

#include "trace.h"

/* Once the calls are in order: moves the overheads whose thread has tid 0. */
void overheads_place(struct trace *trace);

#endif
