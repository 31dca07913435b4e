/* The part of NVTX's injection interface in use; tests/collector/abi_check.c holds it to NVTX's. */
#ifndef GPUGAP_CUPTI_NVTX_ABI_H
#define GPUGAP_CUPTI_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { ABI_NVTX_CALLBACK_TABLE = 1, ABI_NVTX_CORE = 1, ABI_NVTX_CORE2 = 5 };
enum { ABI_NVTX_ASCII = 1, ABI_NVTX_WIDE = 2, ABI_NVTX_REGISTERED = 3 };
enum { ABI_NVTX_NO_DEPTH = -2 };

enum abi_nvtx_core {
    ABI_NVTX_START_EX = 4,
    ABI_NVTX_START_A,
    ABI_NVTX_START_W,
    ABI_NVTX_END,
    ABI_NVTX_PUSH_EX,
    ABI_NVTX_PUSH_A,
    ABI_NVTX_PUSH_W,
    ABI_NVTX_POP,
};

enum abi_nvtx_core2 {
    ABI_NVTX_DOMAIN_START = 2,
    ABI_NVTX_DOMAIN_END,
    ABI_NVTX_DOMAIN_PUSH,
    ABI_NVTX_DOMAIN_POP,
    ABI_NVTX_REGISTER_A = 10,
    ABI_NVTX_REGISTER_W,
    ABI_NVTX_DOMAIN_CREATE_A,
    ABI_NVTX_DOMAIN_CREATE_W,
};

typedef void (*abi_nvtx_function)(void);

struct abi_nvtx_callbacks {
    size_t size;
    int (*get_table)(uint32_t module, abi_nvtx_function ***table, unsigned *size);
};

struct abi_nvtx_attributes {
    uint16_t version, size;
    uint32_t skip[7];
    int32_t message_type;
    const void *message;
};

#endif
