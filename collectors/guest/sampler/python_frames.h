/*
 * The Python stack of a thread that goes on running. Everything is copied before it is looked at,
 * and a stack that does not hold together is given up.
 */
#ifndef GPUGAP_SAMPLER_PYTHON_FRAMES_H
#define GPUGAP_SAMPLER_PYTHON_FRAMES_H

#include "collectors/guest/python_layout.h"

void python_frames_init(const struct python *found);

/* `thread` is a PyThreadState. Returns the stack's id, defined in the sample log, or 0. */
uint64_t python_frames_capture(uintptr_t thread);

/* Has each frame's names defined again. */
void python_frames_forget(void);

#endif
