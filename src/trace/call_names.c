#include "call_names.h"

#include "src/base/memory.h"

#include "call_ids.inc"

const char *call_name_by_id(bool driver, int64_t id)
{
    if ((uint64_t)id >= (driver ? COUNT_OF(driver_names) : COUNT_OF(runtime_names)))
        return NULL;
    return driver ? driver_names[id] : runtime_names[id];
}

bool call_finishes_graph(const char *name)
{
    return strstr(name, "GraphInstantiate") || strstr(name, "GraphExecUpdate");
}

enum { UNLOADING = 4 };

/* The runtime and the driver give these the same numbers. */
static const struct status {
    unsigned code;
    bool fault;
    const char *name;
} statuses[] = {
    {1, false, "cudaErrorInvalidValue"},
    {2, false, "cudaErrorMemoryAllocation"},
    {3, false, "cudaErrorInitializationError"},
    {9, false, "cudaErrorInvalidConfiguration"},
    {35, false, "cudaErrorInsufficientDriver"},
    {98, false, "cudaErrorInvalidDeviceFunction"},
    {100, false, "cudaErrorNoDevice"},
    {101, false, "cudaErrorInvalidDevice"},
    {201, false, "cudaErrorDeviceUninitialized"},
    {209, false, "cudaErrorNoKernelImageForDevice"},
    {218, false, "cudaErrorInvalidPtx"},
    {222, false, "cudaErrorUnsupportedPtxVersion"},
    {400, false, "cudaErrorInvalidResourceHandle"},
    {500, false, "cudaErrorSymbolNotFound"},
    {700, true, "cudaErrorIllegalAddress"},
    {701, false, "cudaErrorLaunchOutOfResources"},
    {702, true, "cudaErrorLaunchTimeout"},
    {704, false, "cudaErrorPeerAccessAlreadyEnabled"},
    {710, true, "cudaErrorAssert"},
    {714, true, "cudaErrorHardwareStackError"},
    {715, true, "cudaErrorIllegalInstruction"},
    {716, true, "cudaErrorMisalignedAddress"},
    {717, true, "cudaErrorInvalidAddressSpace"},
    {718, true, "cudaErrorInvalidPc"},
    {719, true, "cudaErrorLaunchFailure"},
    {720, false, "cudaErrorCooperativeLaunchTooLarge"},
    {800, false, "cudaErrorNotPermitted"},
    {801, false, "cudaErrorNotSupported"},
    {900, false, "cudaErrorStreamCaptureUnsupported"},
    {901, false, "cudaErrorStreamCaptureInvalidated"},
    {999, false, "cudaErrorUnknown"},
};

static struct status find_status(unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].code == code)
            return statuses[i];
    return (struct status){code, false, NULL};
}

const char *call_status_name(unsigned status)
{
    return find_status(status).name;
}

bool call_status_is_failure(unsigned status)
{
    /* Calls from destructors at exit find the runtime already unloading. */
    return status != 0 && status != CALL_STATUS_NOT_READY && status != UNLOADING;
}

bool call_status_is_fault(unsigned status)
{
    return find_status(status).fault;
}
