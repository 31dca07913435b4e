/* The calling thread's native stack, as raw addresses. Names are looked up after the run. */
#ifndef GPUGAP_GUEST_NATIVE_STACK_H
#define GPUGAP_GUEST_NATIVE_STACK_H

#include <stdint.h>

/* Returns the stack's id, defined in the journal. `call` tells apart stacks of equal depth. */
uint64_t native_stack_capture(uint32_t call);

#endif
