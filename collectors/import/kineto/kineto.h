/* Reads the JSON traces of PyTorch's profiler (Kineto), from 2021 on, for CUDA and for ROCm. */
#ifndef GPUGAP_IMPORT_KINETO_H
#define GPUGAP_IMPORT_KINETO_H

#include "src/base/input.h"
#include "src/trace/trace.h"

/* Whether JSON that starts so has a trace's keys. Reading it may still show it to be none. */
bool kineto_recognises(const char *head);

/* Unlike the other readers it also finishes the trace, since its sites need the calls in order. */
MUST_CHECK struct error *kineto_read(struct input *input, struct trace *trace);

#endif
