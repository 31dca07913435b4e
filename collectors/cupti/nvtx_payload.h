/*
 * The names of ranges made with NVTX's payload calls. Such a call passes structs in place of a
 * message, and a schema, registered earlier, says which field of them is the message. Of their
 * other fields only NCCL's are read.
 */
#ifndef GPUGAP_CUPTI_NVTX_PAYLOAD_H
#define GPUGAP_CUPTI_NVTX_PAYLOAD_H

#include "collectors/nccl_payload.h"
#include "nvtx_abi.h"

/* `types` is the table of sizes that NVTX compiles into the program. It is copied. */
void nvtx_payload_learn_types(const struct abi_nvtx_type *types);

/*
 * Returns the schema's id. Past a fixed number of schemas, the payloads of later ones are
 * nameless.
 */
uint64_t nvtx_payload_register(uint64_t domain, const struct abi_nvtx_schema *schema);

struct payload_names {
    uint64_t message, schema; /* string ids, or 0 */
};

struct payload_names nvtx_payload_names(uint64_t domain, const struct abi_nvtx_payload *payloads,
                                        size_t count);

struct nccl_payload nvtx_payload_of_nccl(uint64_t domain, const struct abi_nvtx_payload *payload);

#endif
