/* A signal's frame takes kilobytes, which a coroutine's stack or a nearly full one may not have. */
#ifndef GPUGAP_SAMPLER_SIGNAL_STACK_H
#define GPUGAP_SAMPLER_SIGNAL_STACK_H

#include <stdbool.h>
#include <stdint.h>

/* Until this has been called, no thread gets one. */
void signal_stack_init(void);

/* Gives the calling thread an alternate stack until it ends, unless it has its own. */
void signal_stack_provide(uint32_t tid);

bool signal_stack_is_provided(uint32_t tid);

#endif
