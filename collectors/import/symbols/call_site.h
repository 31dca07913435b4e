/* Makes one stack of a thread's native and Python frames, and picks its site. */
#ifndef GPUGAP_IMPORT_CALL_SITE_H
#define GPUGAP_IMPORT_CALL_SITE_H

#include "symbolizer.h"

/* Innermost frames first. */
struct thread_stack {
    struct named_frames native, python;
    bool has_hidden; /* frames of the driver or the tracer were left out */
};

void thread_stack_deinit(struct thread_stack *stack);

/* Its site in `trace`: the first frame that is not internal, if there is one, and the stack. */
uint32_t call_site_add(const struct thread_stack *stack, struct trace *trace);

#endif
