/* The functions in which a host thread waits for other ranks. */
#ifndef GPUGAP_ANALYZERS_RANK_CALLS_H
#define GPUGAP_ANALYZERS_RANK_CALLS_H

#include "src/trace/trace.h"

enum rank_call {
    RANK_CALL_NONE,
    RANK_CALL_INSIDE,    /* a part of such a library, which a stack that is cut short may end in */
    RANK_CALL_FILE,      /* MPI's, but it waits for a file */
    RANK_CALL_SPINS,     /* it waits whether the thread runs or not */
    RANK_CALL_BLOCKS,    /* it waits while the thread is blocked */
    RANK_CALL_GRADIENTS, /* likewise, for a backward pass's all-reduces */
};

enum rank_call rank_call_of(const struct trace *trace, const struct frame *frame);

/* What a user would call it: "MPI_Allreduce". */
const char *rank_call_name(const struct trace *trace, const struct frame *frame);

#endif
