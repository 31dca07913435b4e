/*
 * The one table of CUDA call classes. The collector reads it to choose what to trace, and the
 * analyzers to give a call its cause, so this header depends on libc alone.
 *
 * A call is looked up by its stem: the name less its "cuda", "cu" or "hip" prefix and its version
 * and per-thread-stream suffixes. One row thus serves the runtime, the driver and ROCm.
 */
#ifndef GPUGAP_TRACE_CALL_TABLE_H
#define GPUGAP_TRACE_CALL_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum call_class {
    CALL_OTHER,   /* not in the table */
    CALL_TRIVIAL, /* returns in nanoseconds: costs more to trace than to run */
    CALL_QUERY,   /* asks the driver something, or makes a small object */
    CALL_ALLOCATE,
    CALL_FREE,
    CALL_SYNC_DEVICE,
    CALL_SYNC_STREAM,
    CALL_SYNC_EVENT,
    CALL_POLL,
    CALL_COPY,
    CALL_LAUNCH,
    CALL_HOST_FUNCTION,
    CALL_EVENT_RECORD,
    CALL_STREAM_WAIT,
    CALL_LOAD,
    CALL_BEGIN_CAPTURE,
    CALL_END_CAPTURE,
    CALL_BUILD_GRAPH,
    CALL_PROFILER_START,
    CALL_PROFILER_STOP,
    CALL_TEARDOWN,
    CALL_CLASS_COUNT,
};

enum call_flag {
    CALL_MAY_BLOCK = 1, /* can wait for earlier GPU work */
    CALL_PINNED = 2,    /* allocates or frees page-locked host memory */
    CALL_ASYNC = 4,     /* stream-ordered: the name holds "Async" */
    CALL_GRAPH = 8,     /* launches a whole graph */
};

struct call_kind {
    enum call_class class;
    unsigned flags;
};

/* The first matching row wins. A trailing '*' matches any ending. */
static const struct call_row {
    const char *stem;
    struct call_kind kind;
} call_rows[] = {
    {"Memcpy*", {CALL_COPY, CALL_MAY_BLOCK}},
    {"MemPrefetch*", {CALL_COPY, 0}},
    {"Memset*", {CALL_LAUNCH, 0}},
    {"LaunchHostFunc*", {CALL_HOST_FUNCTION, 0}},
    {"StreamAddCallback", {CALL_HOST_FUNCTION, 0}},
    {"Launch*", {CALL_LAUNCH, 0}},
    {"ModuleLaunch*", {CALL_LAUNCH, 0}},
    {"ExtModuleLaunch*", {CALL_LAUNCH, 0}},
    {"ExtLaunch*", {CALL_LAUNCH, 0}},
    {"MemBatchDecompressAsync", {CALL_LAUNCH, 0}},
    {"GraphLaunch", {CALL_LAUNCH, CALL_GRAPH}},

    {"DeviceSynchronize", {CALL_SYNC_DEVICE, CALL_MAY_BLOCK}},
    {"ThreadSynchronize", {CALL_SYNC_DEVICE, CALL_MAY_BLOCK}},
    {"CtxSynchronize", {CALL_SYNC_DEVICE, CALL_MAY_BLOCK}},
    {"StreamSynchronize", {CALL_SYNC_STREAM, CALL_MAY_BLOCK}},
    {"EventSynchronize", {CALL_SYNC_EVENT, CALL_MAY_BLOCK}},
    {"StreamQuery", {CALL_POLL, 0}},
    {"EventQuery", {CALL_POLL, 0}},
    {"EventRecord*", {CALL_EVENT_RECORD, 0}},
    {"StreamWaitEvent", {CALL_STREAM_WAIT, 0}},
    {"StreamWaitValue*", {CALL_STREAM_WAIT, 0}},
    {"WaitExternalSemaphoresAsync", {CALL_STREAM_WAIT, 0}},

    {"MallocHost", {CALL_ALLOCATE, CALL_PINNED}},
    {"HostAlloc", {CALL_ALLOCATE, CALL_PINNED}},
    {"HostMalloc", {CALL_ALLOCATE, CALL_PINNED}},
    {"HostRegister", {CALL_ALLOCATE, CALL_PINNED}},
    {"MemAllocHost", {CALL_ALLOCATE, CALL_PINNED}},
    {"MemHostAlloc", {CALL_ALLOCATE, CALL_PINNED}},
    {"MemHostRegister", {CALL_ALLOCATE, CALL_PINNED}},
    {"FreeHost", {CALL_FREE, CALL_PINNED | CALL_MAY_BLOCK}},
    {"HostFree", {CALL_FREE, CALL_PINNED | CALL_MAY_BLOCK}},
    {"HostUnregister", {CALL_FREE, CALL_PINNED | CALL_MAY_BLOCK}},
    {"MemFreeHost", {CALL_FREE, CALL_PINNED | CALL_MAY_BLOCK}},
    {"MemHostUnregister", {CALL_FREE, CALL_PINNED | CALL_MAY_BLOCK}},
    {"Malloc*", {CALL_ALLOCATE, 0}},
    {"ExtMalloc*", {CALL_ALLOCATE, 0}},
    {"MemAlloc*", {CALL_ALLOCATE, 0}},
    {"MemCreate", {CALL_ALLOCATE, 0}},
    {"MemMap*", {CALL_ALLOCATE, 0}},
    {"MemSetAccess", {CALL_ALLOCATE, 0}},
    {"MemAddressReserve", {CALL_ALLOCATE, 0}},
    {"MemPoolCreate", {CALL_ALLOCATE, 0}},
    {"ArrayCreate", {CALL_ALLOCATE, 0}},
    {"Array3DCreate", {CALL_ALLOCATE, 0}},
    {"MipmappedArrayCreate", {CALL_ALLOCATE, 0}},
    {"IpcOpenMemHandle", {CALL_ALLOCATE, 0}},
    {"FreeAsync", {CALL_FREE, 0}},
    {"MemFreeAsync", {CALL_FREE, 0}},
    {"Free*", {CALL_FREE, CALL_MAY_BLOCK}},
    {"MemFree", {CALL_FREE, CALL_MAY_BLOCK}},
    {"ArrayDestroy", {CALL_FREE, CALL_MAY_BLOCK}},
    {"MipmappedArrayDestroy", {CALL_FREE, CALL_MAY_BLOCK}},
    {"IpcCloseMemHandle", {CALL_FREE, CALL_MAY_BLOCK}},
    {"MemUnmap", {CALL_FREE, 0}},
    {"MemRelease", {CALL_FREE, 0}},
    {"MemAddressFree", {CALL_FREE, 0}},
    {"MemPoolDestroy", {CALL_FREE, 0}},
    {"MemPoolTrimTo", {CALL_FREE, 0}},
    {"DeviceGraphMemTrim", {CALL_FREE, 0}},

    {"Init", {CALL_LOAD, 0}},
    {"InitDevice", {CALL_LOAD, 0}},
    {"CtxCreate", {CALL_LOAD, 0}},
    {"GreenCtxCreate", {CALL_LOAD, 0}},
    {"DevicePrimaryCtxRetain", {CALL_LOAD, 0}},
    {"ModuleLoad*", {CALL_LOAD, 0}},
    {"ModuleUnload", {CALL_LOAD, 0}},
    {"LibraryLoad*", {CALL_LOAD, 0}},
    {"FuncLoad", {CALL_LOAD, 0}},
    {"Link*", {CALL_LOAD, 0}},

    {"StreamBeginCapture*", {CALL_BEGIN_CAPTURE, 0}},
    {"StreamEndCapture", {CALL_END_CAPTURE, 0}},
    {"GraphInstantiate*", {CALL_BUILD_GRAPH, 0}},
    {"GraphCreate", {CALL_BUILD_GRAPH, 0}},
    {"GraphAdd*", {CALL_BUILD_GRAPH, 0}},
    {"GraphClone", {CALL_BUILD_GRAPH, 0}},
    {"GraphUpload", {CALL_BUILD_GRAPH, 0}},
    {"GraphDestroy", {CALL_BUILD_GRAPH, 0}},
    {"GraphExecDestroy", {CALL_BUILD_GRAPH, 0}},
    {"GraphExecUpdate", {CALL_BUILD_GRAPH, 0}},

    {"ProfilerStart", {CALL_PROFILER_START, 0}},
    {"ProfilerStop", {CALL_PROFILER_STOP, 0}},
    {"DeviceReset", {CALL_TEARDOWN, CALL_MAY_BLOCK}},
    {"ThreadExit", {CALL_TEARDOWN, CALL_MAY_BLOCK}},
    {"CtxDestroy", {CALL_TEARDOWN, CALL_MAY_BLOCK}},
    {"DevicePrimaryCtxReset", {CALL_TEARDOWN, CALL_MAY_BLOCK}},

    {"GetDeviceProperties*", {CALL_QUERY, 0}},
    {"DeviceGetProperties", {CALL_QUERY, 0}},
    {"DeviceGetAttribute", {CALL_QUERY, 0}},
    {"MemGetInfo", {CALL_QUERY, 0}},
    {"MemAdvise", {CALL_QUERY, 0}},
    {"ModuleGetFunction", {CALL_QUERY, 0}},
    {"StreamCreate*", {CALL_QUERY, 0}},
    {"StreamDestroy", {CALL_QUERY, 0}},
    {"EventCreate*", {CALL_QUERY, 0}},
    {"EventDestroy", {CALL_QUERY, 0}},
    {"CtxEnablePeerAccess", {CALL_QUERY, 0}},

    {"GetDevice", {CALL_TRIVIAL, 0}},
    {"GetDeviceCount", {CALL_TRIVIAL, 0}},
    {"GetDeviceFlags", {CALL_TRIVIAL, 0}},
    {"GetLastError", {CALL_TRIVIAL, 0}},
    {"PeekAtLastError", {CALL_TRIVIAL, 0}},
    {"GetError*", {CALL_TRIVIAL, 0}},
    {"GetDriverEntryPoint*", {CALL_TRIVIAL, 0}},
    {"DriverGetVersion", {CALL_TRIVIAL, 0}},
    {"RuntimeGetVersion", {CALL_TRIVIAL, 0}},
    {"StreamIsCapturing", {CALL_TRIVIAL, 0}},
    {"StreamGetCaptureInfo", {CALL_TRIVIAL, 0}},
    {"StreamGetPriority", {CALL_TRIVIAL, 0}},
    {"StreamGetFlags", {CALL_TRIVIAL, 0}},
    {"StreamGetId", {CALL_TRIVIAL, 0}},
    {"StreamGetDevice", {CALL_TRIVIAL, 0}},
    {"DeviceGetStreamPriorityRange", {CALL_TRIVIAL, 0}},
    {"ThreadExchangeStreamCaptureMode", {CALL_TRIVIAL, 0}},
    {"Occupancy*", {CALL_TRIVIAL, 0}},
    {"CreateChannelDesc", {CALL_TRIVIAL, 0}},
    {"KernelGetName", {CALL_TRIVIAL, 0}},
    {"ConfigureCall", {CALL_TRIVIAL, 0}},
    {"SetupArgument", {CALL_TRIVIAL, 0}},
};

/* The length of `name` without suffixes such as "_v3020", "_ptsz" and "_v2_ptds". */
static inline size_t call_name_length(const char *name)
{
    size_t length = strlen(name);
    for (;;) {
        size_t at = length;
        while (at > 0 && name[at - 1] >= '0' && name[at - 1] <= '9')
            at--;
        if (at < length && at > 2 && memcmp(name + at - 2, "_v", 2) == 0)
            length = at - 2;
        else if (length > 5 && (memcmp(name + length - 5, "_ptsz", 5) == 0 ||
                                memcmp(name + length - 5, "_ptds", 5) == 0))
            length -= 5;
        else if (length > 4 && memcmp(name + length - 4, "_spt", 4) == 0)
            length -= 4;
        else
            return length;
    }
}

static inline struct call_kind call_classify(const char *name)
{
    size_t prefix = strncmp(name, "cuda", 4) == 0  ? 4
                    : strncmp(name, "hip", 3) == 0 ? 3
                    : strncmp(name, "cu", 2) == 0  ? 2
                                                   : 0;
    size_t length = call_name_length(name);
    if (prefix == 0 || length <= prefix)
        return (struct call_kind){CALL_OTHER, 0};
    const char *stem = name + prefix;
    length -= prefix;
    for (size_t i = 0; i < sizeof call_rows / sizeof call_rows[0]; i++) {
        size_t wanted = strlen(call_rows[i].stem);
        bool open = call_rows[i].stem[wanted - 1] == '*';
        wanted -= open;
        if ((open ? length >= wanted : length == wanted) &&
            memcmp(stem, call_rows[i].stem, wanted) == 0) {
            struct call_kind kind = call_rows[i].kind;
            if (strstr(stem, "Async"))
                kind.flags |= CALL_ASYNC;
            return kind;
        }
    }
    return (struct call_kind){CALL_OTHER, 0};
}

static inline bool call_is_sync(enum call_class class)
{
    return class == CALL_SYNC_DEVICE || class == CALL_SYNC_STREAM || class == CALL_SYNC_EVENT;
}

/* The calls that a CI gate counts: allocations, blocking calls, copies and loads. */
static inline bool call_is_watched(struct call_kind kind)
{
    return (kind.flags & CALL_MAY_BLOCK) || kind.class == CALL_ALLOCATE ||
           kind.class == CALL_FREE || kind.class == CALL_COPY || kind.class == CALL_LOAD;
}

/* Whether a call's status says that a kernel faulted, which spoils its context for good. */
static inline bool call_status_is_fault(unsigned status)
{
    /* An illegal address, a timeout, an assert, then the hardware's exceptions. */
    return status == 700 || status == 702 || status == 710 || (status >= 714 && status <= 719);
}

#endif
