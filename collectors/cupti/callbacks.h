/*
 * The CUPTI subscriber. It runs on the program's threads, at allocation, blocking, loading, event
 * and graph-building calls and never at launches, to note where a call came from, what it waits for
 * and whether it reports a fault.
 */
#ifndef GPUGAP_CUPTI_CALLBACKS_H
#define GPUGAP_CUPTI_CALLBACKS_H

#include <stdbool.h>

/* CUPTI takes one subscriber. If another tool is it, this notes so and returns false. */
bool callbacks_subscribe(void);

/* `is_late`: the program may already have graphs. */
void callbacks_enable(bool is_late);

/* While GPU work stays traced, the first graph must still be noticed. */
void callbacks_disable(bool graphs_too);

/* From now on callbacks do nothing: the process is exiting, or is a forked copy. */
void callbacks_silence(void);

#endif
