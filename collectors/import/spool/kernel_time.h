/*
 * Most users get no stacks of a thread while it runs in the kernel. That time is placed by the
 * stacks on either side of it: at one whose function nearly always has such time beside it, as one
 * that faults pages in does; or else in the function that both lie in, with no line.
 */
#ifndef GPUGAP_IMPORT_KERNEL_TIME_H
#define GPUGAP_IMPORT_KERNEL_TIME_H

#include "src/trace/trace.h"

struct neighbour {
    uint32_t stack;
    bool is_in_cuda;
};

struct function_sides {
    uint32_t caller, function; /* the key */
    uint32_t all, in_kernel;
};

/* One thread's. All zeros is empty. */
struct kernel_time {
    struct neighbour last;
    ARRAY(struct sample) waiting;
    TABLE(struct function_sides) functions;
};

/* Holds a sample that has no stack back, until the next that has one. */
void kernel_time_add(struct kernel_time *time, const struct sample *sample, struct trace *trace);
void kernel_time_pass(struct kernel_time *time, struct neighbour next, struct trace *trace);

/* Adds those that still wait, and releases it. */
void kernel_time_finish(struct kernel_time *time, struct trace *trace);

#endif
