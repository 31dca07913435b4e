/* Every CUDA runtime and driver call, by CUPTI's callback id. Ids never change their meaning. */
#ifndef GPUGAP_TRACE_CALL_NAMES_H
#define GPUGAP_TRACE_CALL_NAMES_H

#include <stdint.h>

#include "call_table.h"

/* "" for an id that is not in use; NULL past the last. */
const char *call_name_by_id(bool driver, int64_t id);

/* A poll's answer while the work is unfinished. */
enum { CALL_STATUS_NOT_READY = 600 };

/* The meaning of a call's return code, such as "cudaErrorMemoryAllocation"; NULL if it is rare. */
const char *call_status_name(unsigned status);

/* Whether the code is a failure: "not ready" is only an answer. */
bool call_status_is_failure(unsigned status);

/* Whether a failure is one that programs provoke to learn something, and that loses no work. */
bool call_failure_is_harmless(struct call_kind kind, unsigned status);

/* Of the many calls that build a graph, whether this is one that each build makes once. */
bool call_finishes_graph(const char *name);

/* Whether reports list its sites, and the gate holds it to a baseline. */
bool call_is_compared(struct call_kind kind, const char *name);

#endif
