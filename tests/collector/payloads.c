/* Ranges made with NVTX's own payload calls, on the fake CUPTI. Each holds one launch. */
#include <nvtx3/nvToolsExtPayload.h>
#include <uchar.h>

#include "fake_cupti.h"

#define MESSAGE NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE
#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
#define FIELD(name) NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_##name
#define ENTRIES(...)                                            \
    .entries = (const nvtxPayloadSchemaEntry_t[]){__VA_ARGS__}, \
    .numEntries =                                               \
        sizeof((nvtxPayloadSchemaEntry_t[]){__VA_ARGS__}) / sizeof(nvtxPayloadSchemaEntry_t)

static nvtxDomainHandle_t domain;

static nvtxPayloadData_t payload(nvtxPayloadSchemaAttr_t schema, const void *data, size_t size)
{
    schema.fieldMask |= FIELD(TYPE) | FIELD(ENTRIES) | FIELD(NUM_ENTRIES);
    schema.fieldMask |= schema.name ? FIELD(NAME) : 0;
    schema.fieldMask |= schema.schemaId ? FIELD(SCHEMA_ID) : 0;
    schema.fieldMask |= schema.packAlign ? FIELD(ALIGNMENT) : 0;
    schema.type = schema.type ? schema.type : NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
    uint64_t id = nvtxPayloadSchemaRegister(domain, &schema);
    return (nvtxPayloadData_t){schema.schemaId ? schema.schemaId : id, size, data};
}

static void work(void)
{
    fake_call("cudaLaunchKernel", "kernel");
}

static void range(nvtxPayloadData_t data)
{
    nvtxRangePushPayload(domain, &data, 1);
    work();
    nvtxDomainRangePop(domain);
}

static void push(const char *name)
{
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                           .message.ascii = name});
}

static nvtxPayloadData_t text(const char *message, size_t size)
{
    return payload(
        (nvtxPayloadSchemaAttr_t){
            .type = NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC,
            ENTRIES({MESSAGE | NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED, TYPE(CSTRING)})},
        message, size);
}

static void name_in_every_way(void)
{
    range(text("to the end", SIZE_MAX));
    range(text("cut short", 3));

    struct {
        char flag;
        short pair[2];
        const char *name;
    } aligned = {1, {2, 3}, "pointer"};
    range(payload((nvtxPayloadSchemaAttr_t){.schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 1,
                                            ENTRIES({0, TYPE(CHAR)},
                                                    {NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE,
                                                     TYPE(SHORT), .arrayOrUnionDetail = 2},
                                                    {MESSAGE, TYPE(CSTRING)})},
                  &aligned, sizeof aligned));

    struct __attribute__((packed)) {
        char flag;
        char16_t name[4];
        char after;
    } packed = {1, {u'w', u'i', u'd', u'\u00e9'}, 'x'};
    nvtxPayloadSchemaAttr_t wide = {
        .name = "too small",
        .packAlign = 1,
        ENTRIES({0, TYPE(CHAR)}, {MESSAGE, TYPE(CSTRING_UTF16), .arrayOrUnionDetail = 4})};
    range(payload(wide, &packed, sizeof packed));
    range(payload(wide, &packed, 4));

    nvtxStringHandle_t handles[] = {0, nvtxDomainRegisterStringA(domain, "handle")};
    range(payload((nvtxPayloadSchemaAttr_t){ENTRIES(
                      {MESSAGE, TYPE(NVTX_REGISTERED_STRING_HANDLE), .offset = sizeof handles[0]})},
                  handles, sizeof handles));

    range(
        payload((nvtxPayloadSchemaAttr_t){.name = "no message", ENTRIES({0, TYPE(CHAR)})}, "x", 1));
    range(payload(
        (nvtxPayloadSchemaAttr_t){.name = "a wrong schema", ENTRIES({MESSAGE, TYPE(CSTRING)})},
        "not an address", 15));
}

int main(void)
{
    fake_init();
    domain = nvtxDomainCreateA("library");
    nvtxPayloadData_t unknown = {NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, 1, "x"};

    /* As NCCL marks its calls. */
    push("popped with a payload");
    work();
    nvtxRangePopPayload(domain, &unknown, 1);

    push("before its name was known");
    work();
    nvtxPayloadData_t renamed = text("renamed", 8), started = text("started", 8);
    nvtxRangePopPayload(domain, &renamed, 1);

    nvtxRangeId_t id = nvtxRangeStartPayload(domain, &started, 1);
    work();
    nvtxRangeEndPayload(domain, id, NULL, 0);

    push("outer");
    range(unknown);
    name_in_every_way();
    nvtxDomainRangePop(domain);
    work();
}
