/*
 * When this process is recorded: from the start of CUDA, after a delay, or at each capture of a
 * paused job. The writer thread keeps to it, and is all that runs while the collector is dormant.
 */
#ifndef GPUGAP_CUPTI_SCHEDULE_H
#define GPUGAP_CUPTI_SCHEDULE_H

#include <stdbool.h>

/*
 * On the thread that starts CUDA. `on_late_start` is called on the writer thread if that has been
 * the first to start CUPTI. Returns whether the thread runs.
 */
bool schedule_start(void (*on_late_start)(void));

#endif
