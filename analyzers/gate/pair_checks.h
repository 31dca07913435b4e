/* One device against its counterpart in one baseline. Each function may add a check for a loop. */
#ifndef GPUGAP_ANALYZERS_PAIR_CHECKS_H
#define GPUGAP_ANALYZERS_PAIR_CHECKS_H

#include "excess.h"
#include "gate.h"

/* Waits vary with the runner's load: a new one doubles them, and takes this part of a step. */
#define WAIT_FACTOR 2
#define LEAST_WAIT 0.05

/* call_checks.c: allocations, blocking calls, copies, loads and the building of graphs. */
void check_calls(const struct gate *gate, const struct device_pair *devices);

/* launch_checks.c: launches may grow, but not severalfold, or by a lost graph. */
void check_launches(const struct gate *gate, const struct loop_pairs *loops);

/* wait_checks.c: rules such as 'wait <= baseline'; without one, at most a note. */
void check_waits(const struct gate *gate, const struct loop_pairs *loops);

#endif
