/* What the arguments of a thread's system call say of its wait. peek.h must be turned to it. */
#ifndef GPUGAP_WORKERS_WAITS_H
#define GPUGAP_WORKERS_WAITS_H

#include "collectors/guest/sampler/system_calls.h"

/* SPOOL_SERVES and SPOOL_FETCHES, for the sockets that it waits on. */
unsigned wait_signs(uint32_t tid, const struct blocking *blocking);

/* The earliest that it can time out, in real time, if it began after `since`; 0 if it cannot. */
uint64_t wait_deadline(const struct blocking *blocking, uint64_t since);

#endif
