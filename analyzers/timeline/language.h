/* What a program is written in, so that advice can use its words. */
#ifndef GPUGAP_ANALYZERS_LANGUAGE_H
#define GPUGAP_ANALYZERS_LANGUAGE_H

#include "src/trace/trace.h"

/* Of several in one program, the earliest here is taken for its main one. */
enum language {
    LANGUAGE_UNKNOWN,
    LANGUAGE_PYTORCH,
    LANGUAGE_JAX,
    LANGUAGE_TENSORFLOW,
    LANGUAGE_CUPY,
    LANGUAGE_NUMBA,
    LANGUAGE_KOKKOS,
    LANGUAGE_OPENMP,
    LANGUAGE_OPENACC,
    LANGUAGE_THRUST,
    LANGUAGE_CUDA,
};

static inline bool language_is_python(enum language language)
{
    return language >= LANGUAGE_PYTORCH && language <= LANGUAGE_NUMBA;
}

/* By its stacks and the names of its kernels. Never unknown. */
enum language language_of_trace(const struct trace *trace);

/* That of the outermost library which the user's innermost line calls into; it may be unknown. */
enum language language_of_site(const struct trace *trace, uint32_t site);

#endif
