/*
 * The calling thread's Python stack, read without the GIL. That is safe because a thread's frames
 * change only while it runs Python code, and this one is inside a CUDA call; the frames keep their
 * code objects alive, and the parts of those that are read never change.
 */
#ifndef GPUGAP_GUEST_PYTHON_STACK_H
#define GPUGAP_GUEST_PYTHON_STACK_H

#include "python_layout.h"

void python_stack_init(const struct python *found);

/* Returns the stack's id, defined in the journal; 0 if there is none to read. */
uint64_t python_stack_capture(void);

#endif
