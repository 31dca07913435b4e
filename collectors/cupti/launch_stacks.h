/* Which launches get a stack: a kernel's first few, and a small share after that. */
#ifndef GPUGAP_CUPTI_LAUNCH_STACKS_H
#define GPUGAP_CUPTI_LAUNCH_STACKS_H

#include <stdbool.h>

/* `kernel` is any address that stands for it, and is never read. */
bool launch_wants_stack(const void *kernel);

/* So that each collective has its line. */
void launch_stacks_want_next(void);

/* Before each recording, since every spool stands alone. */
void launch_stacks_reset(void);

#endif
