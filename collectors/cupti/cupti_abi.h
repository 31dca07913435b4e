/*
 * The part of CUPTI's binary interface that the collector uses.
 *
 * The loaded library decides the record layouts, and one collector serves CUPTI 12 and 13, so each
 * struct names only leading fields that keep their place across those versions. Declaring them here
 * also lets the collector build without the CUDA toolkit. tests/collector/abi_check.c holds every
 * offset and constant to NVIDIA's headers.
 */
#ifndef GPUGAP_CUPTI_ABI_H
#define GPUGAP_CUPTI_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { ABI_OK = 0, ABI_NOT_INITIALIZED = 15, ABI_SUBSCRIBER_TAKEN = 39 };

enum {
    ABI_VERSION_12_4 = 22,
    ABI_VERSION_12_5 = 23,
    ABI_VERSION_12_8 = 26,
    ABI_VERSION_12_9 = 27,
    ABI_VERSION_13 = 130000,
    ABI_VERSION_13_UPDATE_1 = 130001
};

enum abi_kind {
    ABI_MEMCPY = 1,
    ABI_MEMSET = 2,
    ABI_DRIVER = 4,
    ABI_RUNTIME = 5,
    ABI_DEVICE = 8,
    ABI_CONCURRENT_KERNEL = 10,
    ABI_OVERHEAD = 17,
    ABI_MEMCPY2 = 22,
    ABI_MEMORY2 = 49,
    ABI_GRAPH_TRACE = 51,
    ABI_MEM_DECOMPRESS = 54, /* from 12.8 */
};

enum abi_domain { ABI_DOMAIN_DRIVER = 1, ABI_DOMAIN_RUNTIME = 2, ABI_DOMAIN_STATE = 6 };

enum {
    ABI_STATE_FATAL_ERROR = 1,
    ABI_API_ENTER = 0,
    ABI_FLUSH_FORCED = 1,
    ABI_THREAD_ID_SYSTEM = 1,
    ABI_OBJECT_THREAD = 2,
    ABI_MEMORY_RELEASE = 2,
    ABI_MEMORY_MANAGED = 5,
    ABI_MEMORY_MANAGED_STATIC = 7,
    ABI_ATTR_POOL_LIMIT = 2,
    ABI_ATTR_PER_THREAD_BUFFER = 9,
    ABI_MAX_CALLBACK_ID = 2048, /* ours: CUPTI 13 uses ids up to about 800 */
};

struct abi_kernel {
    uint32_t kind;
    uint16_t skip0, registers, skip5[4];
    uint64_t start, end, skip1;
    uint32_t device, context, stream;
    int32_t grid[3], block[3], static_shared, dynamic_shared;
    uint32_t skip2[2], correlation;
    uint64_t skip3;
    const char *name;
    uint32_t skip4[11], graph; /* 0 unless it is a node of one */
};

/* Serves both MEMCPY and MEMSET. */
struct abi_transfer {
    uint32_t kind;
    uint8_t direction, source, destination, flags;
    uint64_t bytes, start, end;
    uint32_t device, context, stream, correlation;
};

struct abi_memset {
    struct abi_transfer transfer;
    uint16_t flags, memory;
};

struct abi_peer_copy {
    uint32_t kind;
    uint8_t direction, source, destination, flags;
    uint64_t bytes, start, end;
    uint32_t device, context, stream, source_device, skip0, destination_device, skip1, correlation;
};

struct abi_graph {
    uint32_t kind, correlation;
    uint64_t start, end;
    uint32_t device, graph, context, stream;
};

struct abi_decompression {
    uint32_t kind, device, context, stream, skip0[2], correlation, skip1;
    uint64_t bytes, skip2, start, end;
};

struct abi_api {
    uint32_t kind, id;
    uint64_t start, end;
    uint32_t process, thread, correlation, status;
};

struct abi_memory {
    uint32_t kind, operation, memory, correlation;
    uint64_t address, bytes, time, skip0[4];
    uint32_t is_async, skip1, pool_type, skip2;
    uint64_t skip3, release_threshold;
};

struct abi_overhead {
    uint32_t kind, overhead, object, process, thread, skip0;
    uint64_t start, end;
    uint64_t skip1;
    void *details; /* from 12.4; ours to free */
};

struct abi_device {
    uint32_t kind, skip0[10], multiprocessors, skip1[14], compute_major, compute_minor, id, skip2;
    uint8_t uuid[16];
    const char *name;
    uint8_t is_visible, is_mig, skip3[14], mig_uuid[16];
};

struct abi_api_callback {
    uint32_t site;
    const char *function;
    const void *parameters;
    const uint32_t *result; /* on return */
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *scratch;
    uint32_t correlation;
};

struct abi_state_callback {
    uint32_t result;
    const char *message;
};

struct abi_subscriber_parameters {
    size_t size;
    const char *name;
    char *holder;
    size_t holder_size;
};

typedef void abi_callback_fn(void *user, uint32_t domain, uint32_t id, const void *data);
typedef void abi_request_fn(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void abi_complete_fn(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                             size_t used);

#endif
