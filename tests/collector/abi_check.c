/* Compiles only if the collector's own declarations agree with NVIDIA's headers. */
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "collectors/cupti/cupti_abi.h"
#include "collectors/cupti/nvtx_abi.h"

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_t;
#else
typedef CUpti_ActivityKernel9 kernel_t;
#endif
#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivityMemcpy6 copy_t;
typedef CUpti_ActivityMemory4 memory_t;
typedef CUpti_ActivityOverhead3 overhead_t;
typedef CUpti_ActivityDevice5 device_t;
typedef CUpti_ActivityGraphTrace2 graph_t;
#else
typedef CUpti_ActivityMemcpy5 copy_t;
typedef CUpti_ActivityMemory3 memory_t;
typedef CUpti_ActivityOverhead overhead_t;
typedef CUpti_ActivityDevice4 device_t;
typedef CUpti_ActivityGraphTrace graph_t;
#endif

/* Each group defines OURS and THEIRS. */
#define AT(ours, theirs) \
    _Static_assert(offsetof(struct OURS, ours) == offsetof(THEIRS, theirs), #ours);
#define IS(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
#define WORK         \
    AT(start, start) \
    AT(end, end) AT(device, deviceId) AT(stream, streamId) AT(correlation, correlationId)
#define KIND(name) IS(ABI_##name, CUPTI_ACTIVITY_KIND_##name)

/* clang-format off */
#define OURS abi_kernel
#define THEIRS kernel_t
WORK AT(grid, gridX) AT(name, name) AT(graph, graphId) AT(registers, registersPerThread)
AT(block, blockX) AT(static_shared, staticSharedMemory) AT(dynamic_shared, dynamicSharedMemory)
#undef OURS
#undef THEIRS
#define OURS abi_transfer
#define THEIRS copy_t
WORK AT(bytes, bytes) AT(direction, copyKind) AT(source, srcKind) AT(destination, dstKind)
#undef OURS
#undef THEIRS
#define OURS abi_transfer
#define THEIRS CUpti_ActivityMemset4
WORK AT(bytes, bytes)
#undef OURS
#undef THEIRS
#define OURS abi_memset
#define THEIRS CUpti_ActivityMemset4
AT(memory, memoryKind)
#undef OURS
#undef THEIRS
#define OURS abi_peer_copy
#define THEIRS CUpti_ActivityMemcpyPtoP4
WORK AT(bytes, bytes) AT(source_device, srcDeviceId) AT(destination_device, dstDeviceId)
#undef OURS
#undef THEIRS
#if CUPTI_API_VERSION >= 26
#define OURS abi_decompression
#define THEIRS CUpti_ActivityMemDecompress
WORK AT(bytes, sourceBytes) IS(ABI_MEM_DECOMPRESS, CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS)
#undef OURS
#undef THEIRS
#endif
#define OURS abi_graph
#define THEIRS graph_t
WORK
#undef OURS
#undef THEIRS
#define OURS abi_api
#define THEIRS CUpti_ActivityAPI
AT(id, cbid) AT(start, start) AT(end, end) AT(thread, threadId) AT(correlation, correlationId)
AT(status, returnValue)
#undef OURS
#undef THEIRS
#define OURS abi_memory
#define THEIRS memory_t
AT(operation, memoryOperationType) AT(memory, memoryKind) AT(correlation, correlationId)
AT(address, address) AT(bytes, bytes) AT(time, timestamp)
AT(pool_type, memoryPoolConfig.memoryPoolType)
AT(release_threshold, memoryPoolConfig.releaseThreshold)
#undef OURS
#undef THEIRS
#define OURS abi_overhead
#define THEIRS overhead_t
AT(overhead, overheadKind) AT(object, objectKind) AT(thread, objectId.pt.threadId)
AT(start, start) AT(end, end)
#if CUPTI_API_VERSION >= 26
AT(details, overheadData)
#endif
#undef OURS
#undef THEIRS
#define OURS abi_device
#define THEIRS device_t
AT(multiprocessors, numMultiprocessors) AT(compute_major, computeCapabilityMajor) AT(id, id)
AT(uuid, uuid) AT(name, name) AT(is_visible, isCudaVisible) AT(is_mig, isMigEnabled)
AT(mig_uuid, migUuid)
#undef OURS
#undef THEIRS
#define OURS abi_api_callback
#define THEIRS CUpti_CallbackData
AT(site, callbackSite) AT(parameters, functionParams) AT(context, context)
AT(correlation, correlationId) AT(result, functionReturnValue)
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_attributes
#define THEIRS nvtxEventAttributes_t
AT(size, size) AT(message_type, messageType) AT(message, message)
AT(payload_type, payloadType) AT(payload_count, reserved0) AT(payload, payload)
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_extension
#define THEIRS nvtxExtModuleInfo_t
AT(size, structSize) AT(module, moduleId) AT(segment_count, segmentsCount) AT(segments, segments)
AT(types, extInfo)
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_segment
#define THEIRS nvtxExtModuleSegment_t
AT(slot_count, slotCount) AT(slots, functionSlots)
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_entry
#define THEIRS nvtxPayloadSchemaEntry_t
AT(flags, flags) AT(type, type) AT(name, name) AT(length, arrayOrUnionDetail) AT(offset, offset)
IS(sizeof(struct OURS), sizeof(THEIRS))
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_schema
#define THEIRS nvtxPayloadSchemaAttr_t
AT(fields, fieldMask) AT(name, name) AT(type, type) AT(entries, entries)
AT(entry_count, numEntries) AT(packing, packAlign) AT(id, schemaId)
#undef OURS
#undef THEIRS
#define OURS abi_nvtx_payload
#define THEIRS nvtxPayloadData_t
AT(schema, schemaId) AT(size, size) AT(data, payload) IS(sizeof(struct OURS), sizeof(THEIRS))
#undef OURS
#undef THEIRS

KIND(MEMCPY) KIND(MEMSET) KIND(DRIVER) KIND(RUNTIME) KIND(DEVICE) KIND(CONCURRENT_KERNEL)
KIND(OVERHEAD) KIND(MEMCPY2) KIND(MEMORY2) KIND(GRAPH_TRACE)
IS(ABI_SUBSCRIBER_TAKEN, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
IS(ABI_NOT_INITIALIZED, CUPTI_ERROR_NOT_INITIALIZED) IS(ABI_API_ENTER, CUPTI_API_ENTER)
IS(ABI_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API) IS(ABI_DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API)
IS(ABI_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
IS(ABI_THREAD_ID_SYSTEM, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)
IS(ABI_OBJECT_THREAD, CUPTI_ACTIVITY_OBJECT_THREAD)
IS(ABI_MEMORY_RELEASE, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE)
IS(ABI_ATTR_POOL_LIMIT, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT)
#if CUPTI_API_VERSION >= 26
IS(ABI_ATTR_PER_THREAD_BUFFER, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER)
IS(ABI_DOMAIN_STATE, CUPTI_CB_DOMAIN_STATE) IS(ABI_STATE_FATAL_ERROR, CUPTI_CBID_STATE_FATAL_ERROR)
#endif
IS(ABI_NVTX_CORE2, NVTX_CB_MODULE_CORE2) IS(ABI_NVTX_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED)
IS(ABI_NVTX_START_EX, NVTX_CBID_CORE_RangeStartEx) IS(ABI_NVTX_POP, NVTX_CBID_CORE_RangePop)
IS(ABI_NVTX_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop)
IS(ABI_NVTX_DOMAIN_CREATE_W, NVTX_CBID_CORE2_DomainCreateW)
IS(ABI_MEMORY_MANAGED, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED)
IS(ABI_MEMORY_MANAGED_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
IS(ABI_NVTX_PAYLOADS, NVTX_EXT_PAYLOAD_MODULEID)
IS(ABI_NVTX_HAS_PAYLOADS, (uint32_t)NVTX_PAYLOAD_TYPE_EXT)
IS(ABI_NVTX_REGISTER_SCHEMA, NVTX3EXT_CBID_nvtxPayloadSchemaRegister)
IS(ABI_NVTX_PUSH_PAYLOAD, NVTX3EXT_CBID_nvtxRangePushPayload)
IS(ABI_NVTX_END_PAYLOAD, NVTX3EXT_CBID_nvtxRangeEndPayload)
IS(ABI_NVTX_TYPE_STRING, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING)
IS(ABI_NVTX_TYPE_HANDLE, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE)
IS(ABI_NVTX_ENTRY_POINTER, NVTX_PAYLOAD_ENTRY_FLAG_POINTER)
IS(ABI_NVTX_ENTRY_RELATIVE,
   NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE | NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE)
IS(ABI_NVTX_ENTRY_ARRAY,
   NVTX_PAYLOAD_ENTRY_FLAG_IS_ARRAY | NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_PAYLOAD_INDEX)
IS(ABI_NVTX_ENTRY_FIXED_ARRAY, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE)
IS(ABI_NVTX_ENTRY_ENDED_ARRAY, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED)
IS(ABI_NVTX_ENTRY_MESSAGE, NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE)
IS(ABI_NVTX_SCHEMA_NAME, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME)
IS(ABI_NVTX_SCHEMA_PACKING, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT)
IS(ABI_NVTX_SCHEMA_ID, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID)
IS(ABI_NVTX_SCHEMA_DYNAMIC, NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC)
