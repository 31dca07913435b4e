/*
 * What a process is told only once, and each new spool or piece needs again: its GPUs, and the
 * names that it registered with NVTX. The room is fixed.
 */
#ifndef GPUGAP_GUEST_KEPT_H
#define GPUGAP_GUEST_KEPT_H

#include "collectors/spool_format.h"

/* As journal_string, and it is kept. */
uint64_t kept_string(const char *text);

/* There is room for these however many names there are. */
void kept_device(const struct spool_device *device, const char *name);

/* For the writer thread, at the start of a spool or a piece. */
void kept_replay(void (*write)(const struct spool_record *record));

void kept_after_fork(void);

#endif
