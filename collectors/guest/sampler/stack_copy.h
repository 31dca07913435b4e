/* Logs the top of a thread's native stack, as spool_format.h describes. */
#ifndef GPUGAP_SAMPLER_STACK_COPY_H
#define GPUGAP_SAMPLER_STACK_COPY_H

#include "modules.h"

struct stack_top {
    uintptr_t pc, sp, bp;
    const uint64_t *words; /* from `sp` up */
    size_t count;
};

/* False if the log had no room. */
bool stack_copy_log(const struct modules *modules, uint32_t image, const struct stack_top *top);

/* Every image is all zeros again, as a new spool's reader has it. */
void stack_copy_forget(void);

#endif
