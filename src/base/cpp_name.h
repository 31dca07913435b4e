/* Shortening demangled C++ names, which for Thrust and PyTorch run to thousands of characters. */
#ifndef GPUGAP_BASE_CPP_NAME_H
#define GPUGAP_BASE_CPP_NAME_H

#include "text.h"

/*
 * Adds the name with its namespaces, but without return type, parameters, template arguments,
 * version namespaces or lambda parts: "thrust::sort".
 */
void cpp_name_qualified(struct text *out, const char *name);

/* Adds only the last part of that: "sort". */
void cpp_name_last(struct text *out, const char *name);

/*
 * Adds the last part, and the functor among its template arguments if there is one, since PyTorch
 * runs most operators through a few generic kernels: "elementwise_kernel<MulFunctor>". Kokkos, RAJA
 * and Thrust run the user's functors that way.
 */
void cpp_name_kernel(struct text *out, const char *name);

#endif
