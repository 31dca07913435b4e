#include "graphs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "journal.h"
#include "library.h"

static atomic_bool swapped, is_refused, has_several_devices;

/* The notes of 12.4 Update 1 list a crash in whole graphs with copy or memset nodes. */
static bool is_safe(void)
{
    return cupti.version >= ABI_VERSION_12_5;
}

/* The first graph and the devices' records come on two threads, in either order. */
void graphs_note(void)
{
    if (is_refused)
        journal_note("graph-nodes",
                     "CUPTI %s whole graphs, so their nodes were recorded, which slows them; a "
                     "newer CUPTI may not need that",
                     is_safe() ? "refused to trace" : "before 12.5 can crash on");
    if (swapped && has_several_devices)
        journal_note("peer-copies",
                     "copies between GPUs are not recorded once a process has built a CUDA graph, "
                     "so their time shows as idle; --graph-nodes records both");
}

void graphs_switch(bool on)
{
    (on ? cupti.enable : cupti.disable)(swapped ? ABI_GRAPH_TRACE : ABI_MEMCPY2);
}

static void swap(void)
{
    swapped = is_safe() && cupti.disable(ABI_MEMCPY2) == ABI_OK;
    is_refused = !swapped || cupti.enable(ABI_GRAPH_TRACE) != ABI_OK;
    graphs_note();
}

void graphs_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, swap);
}

/* A late start may be told of a GPU twice. */
void graphs_count_device(const struct abi_device *device)
{
    static struct abi_device first;
    if (!first.kind)
        first = *device;
    if (device->id != first.id || device->is_visible != first.is_visible ||
        memcmp(device->uuid, first.uuid, sizeof first.uuid) != 0)
        has_several_devices = true;
    graphs_note();
}
