/* Which kinds of activity CUPTI records. */
#ifndef GPUGAP_CUPTI_KINDS_H
#define GPUGAP_CUPTI_KINDS_H

#include <stdbool.h>

/*
 * Returns CUPTI's result for the first step that the recording cannot do without. `is_late`: CUDA
 * has started with none on.
 */
int kinds_enable(bool is_late);

/* Stops the records of allocations and overhead, and of GPU work where that cannot deadlock. */
void kinds_disable(void);

#endif
