/* The stretches in which threads were off their CPUs. */
#ifndef GPUGAP_IMPORT_NSYS_SWITCHES_H
#define GPUGAP_IMPORT_NSYS_SWITCHES_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

typedef void absence_fn(void *context, int64_t global, int64_t start, int64_t end,
                        enum activity activity);

MUST_CHECK struct error *nsys_read_switches(struct database *database, absence_fn *visit,
                                            void *context);

#endif
