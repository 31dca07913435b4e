/*
 * CUPTI faults a program's graphs when it traces whole graphs and peer copies at once, so the two
 * are never on together. A process starts with peer copies, and its first graph swaps them for
 * whole graphs. Until then, or if the swap fails, CUPTI records a graph's nodes, which is safe.
 */
#ifndef GPUGAP_CUPTI_GRAPHS_H
#define GPUGAP_CUPTI_GRAPHS_H

#include <stdbool.h>

#include "cupti_abi.h"

/* Whichever of the two is this process's now. */
void graphs_switch(bool on);

/*
 * On entry to a call that builds a graph, or launches one that may be older than the tracing. Only
 * the first does anything.
 */
void graphs_prepare(void);

/* A GPU of the machine, visible to the program or not. Two can make peer copies. */
void graphs_count_device(const struct abi_device *device);

/* Puts what the swap has cost into the journal. */
void graphs_note(void);

#endif
