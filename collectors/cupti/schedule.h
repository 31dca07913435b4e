/*
 * When this process is traced: from the start of CUDA, from the end of a delay, in a paused job
 * during captures, or in its own blocks. The writer thread keeps to it, and is all that runs while
 * the collector is dormant.
 */
#ifndef GPUGAP_CUPTI_SCHEDULE_H
#define GPUGAP_CUPTI_SCHEDULE_H

#include <stdbool.h>

/*
 * On the thread that starts CUDA, or if `is_late`, on one that asks for a block after that. The
 * writer thread calls `on_first_wake` once it has switched CUPTI on for the first time. Returns
 * whether that thread runs.
 */
bool schedule_start(void (*on_first_wake)(void), bool is_late);

/* The process is exiting. Returns whether CUPTI is being switched on just now. */
bool schedule_forbid_waking(void);

#endif
