/* Turning CUPTI's records into the spool's. It is all for the writer thread. */
#ifndef GPUGAP_CUPTI_ACTIVITY_H
#define GPUGAP_CUPTI_ACTIVITY_H

#include "buffers.h"

void activity_begin_spool(void);

/* It also frees what the records own, so every buffer must come here. */
void activity_write(const struct buffer *buffer);

/* The latest end of a call that has been delivered, or 0. */
uint64_t activity_last_call_time(void);

/* How many kernels of graphs CUPTI has delivered while a spool was open. */
uint64_t activity_node_count(void);

/* Whether this spool's launches went on for a second after CUPTI's last delivery. */
bool activity_lacks_work(void);

/* For a new piece of the spool. */
void activity_define_anew(void);

/* The latest end of any work that CUPTI has handed over. */
uint64_t activity_last_work_time(void);

#endif
