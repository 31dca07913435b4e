/*
 * The CUPTI subscriber. It runs on the program's threads, at allocation, blocking, loading, event
 * and graph-building calls, to note where a call came from, what it waits for and whether it
 * reports a fault. Only in a process that wakes late does it run at launches too, to time calls.
 */
#ifndef GPUGAP_CUPTI_CALLBACKS_H
#define GPUGAP_CUPTI_CALLBACKS_H

#include <stdbool.h>
#include <stddef.h>

/* Returns CUPTI's result. It takes one subscriber, and may name another tool that is it. */
int callbacks_subscribe(char *holder, size_t size);

/* False if CUPTI refuses them all. The hooks record nothing until they are enabled. */
bool callbacks_hook(void);
void callbacks_enable(void);
void callbacks_disable(void);

/* From now on callbacks record nothing: the process is exiting, or is a forked copy. */
void callbacks_silence(void);

/* While nothing is recorded, only a hook on its allocation can tell of managed memory. */
void callbacks_watch_managed_memory(void);
bool callbacks_saw_managed_memory(void);

#endif
