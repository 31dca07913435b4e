/*
 * A thread that hands work to a pool and waits for the answer is doing that work. A producer goes
 * on to its next item when it has handed one over, and a pool falls idle.
 */
#ifndef GPUGAP_ANALYZERS_POOLS_H
#define GPUGAP_ANALYZERS_POOLS_H

#include "crews.h"

/* Tells the host's index of samples which waits are such. */
void pools_mark(const struct crews *crews);

#endif
