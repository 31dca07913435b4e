/* Work on several cores. Tasks write to places of their own, so their order cannot matter. */
#ifndef GPUGAP_BASE_PARALLEL_H
#define GPUGAP_BASE_PARALLEL_H

#include <stddef.h>

/* Without it, all work is done on the calling thread. */
void parallel_limit(size_t threads);
size_t parallel_width(void);

/* Calls `task` with each number below `count`, the low ones first, and waits for them all. */
void parallel_for(size_t count, void (*task)(size_t number, void *context), void *context);

#endif
