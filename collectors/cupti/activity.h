/* Which activity CUPTI records, and turning its records into the spool's. */
#ifndef GPUGAP_CUPTI_ACTIVITY_H
#define GPUGAP_CUPTI_ACTIVITY_H

#include "buffers.h"

/* Returns CUPTI's result for the first step that the recording cannot do without. */
int activity_enable(void);

/* For the writer thread. It also frees what the records own, so every buffer must come here. */
void activity_write(const struct buffer *buffer);

/* The latest end of a call that CUPTI has delivered, or 0. */
uint64_t activity_last_call_time(void);

#endif
