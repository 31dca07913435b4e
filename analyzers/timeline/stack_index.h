/* What each of a trace's stacks says: whose code it is in, and what known function it is under. */
#ifndef GPUGAP_ANALYZERS_STACK_INDEX_H
#define GPUGAP_ANALYZERS_STACK_INDEX_H

#include "rank_calls.h"

/* What a library's function is known to be for. */
enum purpose {
    PURPOSE_UNKNOWN,
    PURPOSE_OWN_WORK, /* whatever it reads or waits for is work that this thread set going */
    PURPOSE_POOL,     /* likewise, and workers that run the user's code do it */
    PURPOSE_IMPORT,   /* likewise, and the packages that it runs are only being loaded */
    PURPOSE_COMPILE,  /* likewise, whatever it calls */
    PURPOSE_METRICS,  /* keeps scores or logs: no graph can hold that, but it can be done less */
    PURPOSE_READ,
    PURPOSE_WRITE,
    PURPOSE_REQUEST,    /* waits for the answer to what it has just asked another process */
    PURPOSE_NEXT_BATCH, /* waits for workers that run ahead */
    PURPOSE_HANDOVER,   /* fetches a batch from such a worker: see sample_purpose */
    PURPOSE_RESTART,    /* starts or ends those workers */
    PURPOSE_EVENT_LOOP, /* has no task to run */
    PURPOSE_GPU_RESULT, /* waits for the GPU, with no CUDA call */
};

/* Frames, or 0. */
struct stack_facts {
    uint32_t own;     /* the innermost of the user's own */
    uint32_t library; /* inside that, where it last enters a package that is not internal */
    uint8_t purpose;
    bool has_python;
    uint8_t rank_call;   /* inside the user's code, the outermost that waits for other ranks */
    uint32_t rank_frame; /* of that */
};

/* By innermost frame. The caller frees it. */
struct stack_facts *stack_index_create(const struct trace *trace);

/*
 * PyTorch is internal, but a few parts of it count as libraries where another library calls them.
 * The name of the part that the frame enters, or NULL.
 */
const char *frame_torch_part(const struct trace *trace, const struct frame *frame);

static inline bool frame_is_python(const struct frame *frame)
{
    return frame->file && !frame->module;
}

#endif
