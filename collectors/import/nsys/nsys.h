/* Reads the SQLite export of Nsight Systems, 2020.3 and later. */
#ifndef GPUGAP_IMPORT_NSYS_H
#define GPUGAP_IMPORT_NSYS_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

bool nsys_recognises(const struct database *database);
MUST_CHECK struct error *nsys_read(struct database *database, struct time_span part,
                                   struct trace *trace);

#endif
