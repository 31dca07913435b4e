/*
 * In a PyTorch trace, a call's site is the Python frame and the operator that it lies inside, and
 * its stack is all of those. They also say where a thread is between its calls.
 */
#ifndef GPUGAP_IMPORT_KINETO_SITES_H
#define GPUGAP_IMPORT_KINETO_SITES_H

#include "src/trace/trace.h"

struct kineto_span {
    int64_t start, end;
    uint32_t thread;
    uint32_t scope; /* in `scopes` */
};

/*
 * A span's strings: a Python frame has `frames`; an operator has a name; a 2021 one may have both.
 */
struct kineto_scope {
    uint32_t operator_name, frames;
};

/* All zeros is empty. Its names are its own, so that the trace keeps only those of real sites. */
struct kineto_sites {
    struct names names;
    TABLE(struct kineto_scope) scopes;
    ARRAY(struct kineto_span) spans;
};

void kineto_sites_deinit(struct kineto_sites *sites);

/* `frames` is "train.py(88): step", or several parted by ';', innermost first. */
void kineto_sites_add(struct kineto_sites *sites, struct kineto_span span,
                      const char *operator_name, const char *frames);

/* Gives each call of a finished trace its site, and adds the samples. */
void kineto_sites_apply(struct kineto_sites *sites, struct trace *trace);

#endif
