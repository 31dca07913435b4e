/*
 * In a framework's profile, a call's site is the Python frame and the operator that it lies inside,
 * and its stack is all of those. They also say where a thread is between its calls.
 */
#ifndef GPUGAP_IMPORT_HOST_SPANS_H
#define GPUGAP_IMPORT_HOST_SPANS_H

#include "src/trace/trace.h"

struct host_span {
    int64_t start, end;
    uint32_t thread;
    uint32_t scope; /* from host_spans_scope */
};

/* A Python frame has `frames`; an operator has a name; PyTorch's of 2021 may have both. */
struct span_scope {
    uint32_t operator_name, frames, package;
};

/* As PyTorch's profiler marks a garbage collection. Its package is "python". */
#define SPAN_COLLECTION "Python GC"

/* All zeros is empty. Its names are its own, so that the trace keeps only those of real sites. */
struct host_spans {
    struct names names;
    TABLE(struct span_scope) scopes;
    ARRAY(struct host_span) all; /* a reader adds these, in any order */
};

void host_spans_deinit(struct host_spans *spans);

/*
 * `frames` is "train.py(88): step", or several parted by ';', innermost first. `package` is ""
 * where the names tell it.
 */
uint32_t host_spans_scope(struct host_spans *spans, const char *operator_name, const char *frames,
                          const char *package);

/* Gives each call of a finished trace its site, and adds the samples. */
void host_spans_apply(struct host_spans *spans, struct trace *trace);

#endif
