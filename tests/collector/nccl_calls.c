/* Marks calls as NCCL 2.28 does, on the fake CUPTI: two rounds, with a wait for a line between. */
#include <nvtx3/nvToolsExtPayload.h>
#include <stdio.h>

#include "fake_cupti.h"

#define ENTRY(type, name)                       \
    {                                           \
        0, NVTX_PAYLOAD_ENTRY_TYPE_##type, name \
    }
#define FIELD(name) NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_##name

struct place {
    uint64_t communicator;
    int size, rank;
};

struct message {
    uint64_t communicator;
    size_t bytes;
    int peer;
};

enum { INIT = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, ALL_REDUCE, SEND };

static nvtxDomainHandle_t domain;

static void define(uint64_t id, const nvtxPayloadSchemaEntry_t entries[3])
{
    nvtxPayloadSchemaRegister(
        domain, &(nvtxPayloadSchemaAttr_t){.fieldMask = FIELD(TYPE) | FIELD(ENTRIES) |
                                                        FIELD(NUM_ENTRIES) | FIELD(SCHEMA_ID),
                                           .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                           .entries = entries,
                                           .numEntries = 3,
                                           .schemaId = id});
}

static void push(const char *name, const nvtxPayloadData_t *data)
{
    nvtxDomainRangePushEx(domain,
                          &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                   .payloadType = data ? NVTX_PAYLOAD_TYPE_EXT : 0,
                                                   .reserved0 = data != NULL,
                                                   .payload.ullValue = (uintptr_t)data,
                                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                   .message.ascii = name});
}

static void join(struct place place)
{
    push("ncclCommInitRank", NULL);
    nvtxRangePopPayload(domain, &(nvtxPayloadData_t){INIT, sizeof place, &place}, 1);
}

static void call(const char *name, uint64_t schema, struct message message)
{
    push(name, &(nvtxPayloadData_t){schema, sizeof message, &message});
    fake_call("cudaLaunchKernel", "ncclDevKernel_Generic");
    nvtxDomainRangePop(domain);
}

int main(int argc, char **argv)
{
    fake_init();
    domain = nvtxDomainCreateA(argc > 1 ? argv[1] : "NCCL");
    const nvtxPayloadSchemaEntry_t id = ENTRY(UINT64, "NCCL communicator ID"),
                                   bytes = ENTRY(SIZE, "Message size [bytes]");
    define(INIT, (nvtxPayloadSchemaEntry_t[]){id, ENTRY(INT, "No. of ranks"), ENTRY(INT, "Rank")});
    define(ALL_REDUCE, (nvtxPayloadSchemaEntry_t[]){id, bytes, ENTRY(INT, "Reduction operation")});
    define(SEND, (nvtxPayloadSchemaEntry_t[]){id, bytes, ENTRY(INT, "Peer rank")});
    join((struct place){0xa, 4, 2});
    join((struct place){0xb, 2, 0}); /* once for each of two GPUs */
    join((struct place){0xb, 2, 1});
    do {
        for (int i = 0; i < 20; i++)
            call("ncclAllReduce", ALL_REDUCE, (struct message){0xa, 4096, 3});
        call("ncclSend", SEND, (struct message){0xa, 16, 1});
        call("ncclSend", SEND, (struct message){0xa, 32, 3});
        call("ncclAllReduce", ALL_REDUCE, (struct message){0xb, 8, 0});
        puts("done");
        fflush(stdout);
    } while (getchar() != EOF);
}
