/* Reads the databases of nvprof and the Visual Profiler. */
#ifndef GPUGAP_IMPORT_NVPROF_H
#define GPUGAP_IMPORT_NVPROF_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

bool nvprof_recognises(const struct database *database);
MUST_CHECK struct error *nvprof_read(struct database *database, struct trace *trace);

#endif
