/*
 * Timing calls from their callbacks, in a process that wakes late. CUPTI's own records of calls can
 * then be had only for all calls or none, and once on they slow each trivial call for good.
 */
#ifndef GPUGAP_CUPTI_CALLS_H
#define GPUGAP_CUPTI_CALLS_H

#include <stdint.h>

/* On the calling thread. `api` is 2 * id + is_driver, as in the spool. */
void calls_enter(uint32_t api, uint32_t correlation);

/* It passes over a call that was not the last to be entered. */
void calls_return(uint32_t api, uint32_t correlation, uint32_t status);

#endif
