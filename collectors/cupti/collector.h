/*
 * The collector's entry points. The CUDA driver and NVTX load the library named in
 * CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH and call these; nothing runs at load time.
 */
#ifndef GPUGAP_CUPTI_COLLECTOR_H
#define GPUGAP_CUPTI_COLLECTOR_H

#include "collectors/guest/common.h"
#include "nvtx.h"

EXPORTED int InitializeInjection(void);
EXPORTED int InitializeInjectionNvtx2(nvtx_export_table_fn *get_export_table);
EXPORTED int InitializeInjectionNvtxExtension(const struct abi_nvtx_extension *extension);

/* For the Python package: see environment.h. */
EXPORTED void gpugap_add_variable(const char *name, const char *value);

/*
 * For the Python package: see block.h. The first takes the settings from the environment, and
 * returns why it cannot record, or NULL. The second ends the block, and waits at most that long for
 * its spool to be whole; it is called again until it returns true.
 */
EXPORTED const char *gpugap_block_begin(void);
EXPORTED bool gpugap_block_end(uint32_t milliseconds);

/* For 'gpugap doctor': the libcupti that a program without its own would get, or NULL. */
EXPORTED const char *gpugap_find_cupti(uint32_t *version);

#endif
