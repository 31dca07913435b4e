/* Which activity CUPTI records, and turning its records into the spool's. */
#ifndef GPUGAP_CUPTI_ACTIVITY_H
#define GPUGAP_CUPTI_ACTIVITY_H

#include "buffers.h"

/*
 * Returns CUPTI's result for the first step that the recording cannot do without. `is_late`: CUDA
 * has started without CUPTI.
 */
int activity_enable(bool is_late);

/* Stops the records of calls, and where that cannot deadlock those of GPU work. */
void activity_disable(void);
bool activity_can_stop_work(void);

/* For the writer thread, before it writes to a new spool. */
void activity_begin_spool(void);

/* For the writer thread. It also frees what the records own, so every buffer must come here. */
void activity_write(const struct buffer *buffer);

/* The latest end of a call that CUPTI has delivered, or 0. */
uint64_t activity_last_call_time(void);

#endif
