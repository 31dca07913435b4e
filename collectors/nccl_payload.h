/* The fields of NCCL's NVTX payloads, as its src/include/nvtx_payload_schemas.h names them. */
#ifndef GPUGAP_NCCL_PAYLOAD_H
#define GPUGAP_NCCL_PAYLOAD_H

#include <stddef.h>
#include <stdint.h>

#define NCCL_DOMAIN "NCCL"

enum nccl_field {
    NCCL_COMMUNICATOR,
    NCCL_BYTES,
    NCCL_PEER,
    NCCL_RANK,
    NCCL_SIZE,
    NCCL_FIELD_COUNT
};

/* A field that the call lacks is -1. Before NCCL 2.25, all lack the communicator. */
struct nccl_payload {
    int64_t fields[NCCL_FIELD_COUNT];
};

#define NCCL_NO_PAYLOAD ((struct nccl_payload){{-1, -1, -1, -1, -1}})

static inline const char *nccl_field_name(size_t field)
{
    static const char *const names[] = {"NCCL communicator ID", "Message size [bytes]", "Peer rank",
                                        "Rank", "No. of ranks"};
    return names[field];
}

#endif
