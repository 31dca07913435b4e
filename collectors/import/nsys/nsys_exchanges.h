/* Where ranks meet, in an export: NCCL's payloads as JSON, and MPI's tables or ranges. */
#ifndef GPUGAP_IMPORT_NSYS_EXCHANGES_H
#define GPUGAP_IMPORT_NSYS_EXCHANGES_H

#include "nsys_ids.h"
#include "src/trace/scan.h"

/* After the ranges are read. */
MUST_CHECK struct error *nsys_read_exchanges(struct database *database,
                                             const struct nsys_strings *strings,
                                             struct trace *trace);

#endif
