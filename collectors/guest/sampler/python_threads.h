/* The main interpreter's threads, its GIL and its collector, read from outside and with no lock. */
#ifndef GPUGAP_SAMPLER_PYTHON_THREADS_H
#define GPUGAP_SAMPLER_PYTHON_THREADS_H

#include "collectors/guest/python_layout.h"
#include "collectors/spool_format.h"

/* Before any other call, and again to turn to another process. */
void python_threads_init(const struct python *found);

/*
 * The thread's Python stack, defined in the sample log; 0 if it has none. `*state` is where its
 * PyThreadState was the last time, or 0, and is brought up to date.
 */
uint64_t python_thread_stack(uint32_t tid, uintptr_t *state);

/*
 * Tells a collection, and a wait for the GIL with its holder's stack, from other running and
 * waiting. `futex` is the address that the thread with that PyThreadState waits at, or 0.
 */
void python_refine_state(uintptr_t state, uintptr_t futex, struct spool_sample *sample);

#endif
