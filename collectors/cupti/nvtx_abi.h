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
    uint32_t skip[3], payload_type, payload_count;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

/* The extension for payloads. */
enum { ABI_NVTX_PAYLOADS = 2 };
#define ABI_NVTX_HAS_PAYLOADS \
    UINT32_C(0xDFBD0009) /* an attribute's `payload` then points at them */

enum abi_nvtx_payload_call {
    ABI_NVTX_REGISTER_SCHEMA = 0,
    ABI_NVTX_PUSH_PAYLOAD = 3,
    ABI_NVTX_POP_PAYLOAD,
    ABI_NVTX_START_PAYLOAD,
    ABI_NVTX_END_PAYLOAD,
};

/* Four kinds of string start at ABI_NVTX_TYPE_STRING: the locale's, UTF-8, UTF-16 and UTF-32. */
enum { ABI_NVTX_TYPE_STRING = 75, ABI_NVTX_TYPE_HANDLE = 80 };

enum abi_nvtx_entry_flag {
    ABI_NVTX_ENTRY_POINTER = 1 << 1,
    ABI_NVTX_ENTRY_RELATIVE = 3 << 2,
    ABI_NVTX_ENTRY_ARRAY = 7 << 4,
    ABI_NVTX_ENTRY_FIXED_ARRAY = 1 << 4,
    ABI_NVTX_ENTRY_ENDED_ARRAY = 2 << 4,
    ABI_NVTX_ENTRY_MESSAGE = 1 << 10,
};

/* Which of a schema's optional fields are set. */
enum {
    ABI_NVTX_SCHEMA_NAME = 1 << 1,
    ABI_NVTX_SCHEMA_PACKING = 1 << 7,
    ABI_NVTX_SCHEMA_ID = 1 << 8
};
enum { ABI_NVTX_SCHEMA_DYNAMIC = 2 }; /* later types are unions */
#define ABI_NVTX_FIRST_TOOL_ID (UINT64_C(1) << 32)

struct abi_nvtx_type {
    uint16_t size, alignment;
};

struct abi_nvtx_segment {
    size_t id, slot_count;
    intptr_t *slots;
};

struct abi_nvtx_extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    const struct abi_nvtx_segment *segments;
    const void *skip;
    const struct abi_nvtx_type *types;
};

struct abi_nvtx_entry {
    uint64_t flags, type;
    const char *name;
    const void *skip0;
    uint64_t length, offset;
    const void *skip1[2];
};

struct abi_nvtx_schema {
    uint64_t fields;
    const char *name;
    uint64_t type, skip0;
    const struct abi_nvtx_entry *entries;
    size_t entry_count, skip1, packing;
    uint64_t id;
};

struct abi_nvtx_payload {
    uint64_t schema;
    size_t size;
    const void *data;
};

#endif
