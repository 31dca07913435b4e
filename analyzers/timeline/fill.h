/*
 * How much of the GPU its kernels can have used. A kernel has at most one multiprocessor for each
 * block. Registers and shared memory do not lower that: a last wave of blocks may be over at once,
 * and then the others have had the whole GPU. They do say how many more blocks would have fitted.
 */
#ifndef GPUGAP_ANALYZERS_FILL_H
#define GPUGAP_ANALYZERS_FILL_H

#include "timeline.h"

/* From 0 to 1, over the time in the window in which kernels compute; -1 if the trace cannot tell.
 */
double fill_of_window(const struct timeline *timeline);

/* How many launches like this one the GPU could run at once, each about as fast; 1 if not known. */
double fill_room_for(const struct timeline *timeline, const struct operation *kernel);

#endif
