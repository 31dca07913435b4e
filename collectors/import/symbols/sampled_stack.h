/* The stack of a sample, without the frames that only tell one sample from the next. */
#ifndef GPUGAP_IMPORT_SAMPLED_STACK_H
#define GPUGAP_IMPORT_SAMPLED_STACK_H

#include "call_site.h"

/* Returns its innermost frame. `call` is the libc or system call that it is in, or "". */
uint32_t sampled_stack_add(const struct thread_stack *stack, const char *call, struct trace *trace);

#endif
