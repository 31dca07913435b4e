/*
 * The bundled workloads, and the lesson that each one's recordings teach. Every figure is measured.
 */
#ifndef GPUGAP_CLI_DEMO_LESSONS_H
#define GPUGAP_CLI_DEMO_LESSONS_H

#include "analyzers/analyze.h"
#include "reports/document.h"

/* One recorded variant, and the analysis of its range "measure". */
struct specimen {
    const char *name;
    struct trace trace;
    struct result result;
};

struct workload {
    const char *name, *about;
    const char *variants; /* parted by spaces */
    /* `specimens` are in that order, and each has a device. */
    struct error *(*teach)(struct document *document, const struct specimen *specimens,
                           size_t count);
};

extern const struct workload workloads[];
extern const size_t workload_count;

#endif
