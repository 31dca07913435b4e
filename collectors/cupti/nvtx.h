/*
 * NVTX ranges, taken straight from the program and not through CUPTI. That costs less, and a
 * process that marks ranges before it starts CUDA, or never does, loads nothing and starts no
 * thread.
 */
#ifndef GPUGAP_CUPTI_NVTX_H
#define GPUGAP_CUPTI_NVTX_H

#include <stdbool.h>

#include "nvtx_abi.h"

typedef const void *nvtx_export_table_fn(uint32_t id);

/* Fills one copy of NVTX's function tables: each library of a program has its own. */
bool nvtx_attach(nvtx_export_table_fn *get_export_table);

/* The same for one of NVTX's extensions. Only the one for payloads has ranges. */
bool nvtx_attach_extension(const struct abi_nvtx_extension *extension);

/* In a forked child. With `silent`, it records no more ranges. */
void nvtx_after_fork(bool silent);

#endif
