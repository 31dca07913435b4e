#include "graphs.h"

#include <pthread.h>
#include <stdatomic.h>

#include "collectors/guest/journal.h"
#include "collectors/guest/settings.h"
#include "library.h"

static atomic_bool swapped;
static atomic_uint devices;

/* The first graph and the devices' records come on two threads, in either order. */
static void note_peer_copies(void)
{
    if (swapped && devices > 1)
        journal_note("peer-copies",
                     "copies between GPUs are not recorded once a process has built a CUDA graph, "
                     "so their time is unknown; --graph-nodes records both");
}

static void swap(void)
{
    /* The notes of 12.4 Update 1 list a crash in whole graphs with copy or memset nodes. */
    bool is_safe = cupti.version >= ABI_VERSION_12_5;
    swapped = is_safe && cupti.disable(ABI_MEMCPY2) == ABI_OK;
    if (!swapped || cupti.enable(ABI_GRAPH_TRACE) != ABI_OK)
        journal_note("graph-nodes",
                     "CUPTI %s whole graphs, so their nodes were recorded, which slows them; a "
                     "newer CUPTI may not need that",
                     is_safe ? "refused to trace" : "before 12.5 can crash on");
    note_peer_copies();
}

bool graphs_are_traced_whole(void)
{
    return !settings.graph_nodes && !settings.wakes_late;
}

void graphs_note_launch(void)
{
    if (settings.wakes_late && !settings.graph_nodes)
        journal_note("graph-nodes",
                     "in a capture or a block, graphs are recorded by their nodes, which slows "
                     "them and may miss the passes of a loop inside one; a recording from the "
                     "start traces them whole");
}

void graphs_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, swap);
}

void graphs_count_device(void)
{
    devices++;
    note_peer_copies();
}
