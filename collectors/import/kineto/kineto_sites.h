/* In a PyTorch trace, a call's site is the Python frame and the operator that it lies inside. */
#ifndef GPUGAP_IMPORT_KINETO_SITES_H
#define GPUGAP_IMPORT_KINETO_SITES_H

#include "src/trace/trace.h"

struct kineto_span {
    int64_t start, end;
    uint32_t thread;
    uint32_t place; /* in `places` */
};

/* A Python frame has a file; an operator has a name; a 2021 operator may have both. */
struct kineto_place {
    uint32_t file, line, function, operator_name;
};

/* All zeros is empty. Its names are its own, so that the trace keeps only those of real sites. */
struct kineto_sites {
    struct names names;
    TABLE(struct kineto_place) places;
    ARRAY(struct kineto_span) spans;
};

void kineto_sites_deinit(struct kineto_sites *sites);

/* `frames` is "train.py(88): step", or several parted by ';'; frameworks' own are passed over. */
void kineto_sites_add(struct kineto_sites *sites, struct kineto_span span,
                      const char *operator_name, const char *frames);

/* Gives each call of a finished trace its site. */
void kineto_sites_apply(struct kineto_sites *sites, struct trace *trace);

#endif
