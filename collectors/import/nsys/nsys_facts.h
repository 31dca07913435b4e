/* What an nsys export says about the machine and the run, as opposed to its events. */
#ifndef GPUGAP_IMPORT_NSYS_FACTS_H
#define GPUGAP_IMPORT_NSYS_FACTS_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

/* Describes the host and the processes, once the events and the devices have been read. */
MUST_CHECK struct error *nsys_read_facts(struct database *database, struct trace *trace);

#endif
