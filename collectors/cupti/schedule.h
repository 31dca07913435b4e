/*
 * When this process is recorded: from the start of CUDA, after a delay, or at each capture of a
 * paused job. The writer thread keeps to it, and is all that runs while the collector is dormant.
 */
#ifndef GPUGAP_CUPTI_SCHEDULE_H
#define GPUGAP_CUPTI_SCHEDULE_H

#include <stdbool.h>

/*
 * On the thread that starts CUDA. If the writer thread is the first to start CUPTI, it calls
 * `on_late_start` after each stage of that. Returns whether the thread runs.
 */
bool schedule_start(void (*on_late_start)(void));

/* The process is exiting. Returns whether CUPTI is being switched on just now. */
bool schedule_forbid_waking(void);

#endif
