#include "kinds.h"

#include "buffers.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/settings.h"
#include "interlock.h"
#include "library.h"
#include "src/trace/call_table.h"

static void set_flag(uint32_t attribute)
{
    uint8_t on = 1;
    size_t size = sizeof on;
    cupti.set_attribute(attribute, &size, &on);
}

static void configure(void)
{
    cupti.set_thread_id_type(ABI_THREAD_ID_SYSTEM);
    if (cupti.version >= ABI_VERSION_12_8 && cupti.version < ABI_VERSION_13)
        set_flag(ABI_ATTR_PER_THREAD_BUFFER);
    if (settings.device_buffers) {
        size_t limit = settings.device_buffers, size = sizeof limit;
        cupti.set_attribute(ABI_ATTR_POOL_LIMIT, &size, &limit);
    }
}

static void choose_calls(void)
{
    for (uint32_t id = 1; id < ABI_MAX_CALLBACK_ID; id++) {
        const char *name = library_call_name(ABI_DOMAIN_RUNTIME, id);
        if (name && !call_is_traced(call_classify(name), false))
            cupti.enable_runtime_call(id, 0);
        name = library_call_name(ABI_DOMAIN_DRIVER, id);
        if (name && call_is_traced(call_classify(name), true))
            cupti.enable_driver_call(id, 1);
    }
}

static int enable_calls(void)
{
    int result = cupti.enable(ABI_RUNTIME);
    if (result != ABI_OK)
        return result;
    if (!cupti.enable_runtime_call || !cupti.enable_driver_call) {
        journal_note("every-call",
                     "CUPTI before 12.5 cannot leave out trivial calls, so recording slowed the "
                     "program more than usual and widened its gaps; upgrade the program's own "
                     "nvidia-cuda-cupti-cu12, or if it has none set " SPOOL_ENV_CUPTI
                     " to a newer one");
        return cupti.enable(ABI_DRIVER);
    }
    choose_calls();
    return ABI_OK;
}

/* Always together: with kernels alone, CUPTI 13.0 leaks GPU memory in graphs. */
static const enum abi_kind work[] = {ABI_CONCURRENT_KERNEL, ABI_MEMCPY, ABI_MEMSET};

static int enable_work(void)
{
    int result = ABI_OK;
    for (size_t i = 0; i < sizeof work / sizeof work[0] && result == ABI_OK; i++)
        result = cupti.enable(work[i]);
    if (result != ABI_OK)
        return result;
    cupti.enable(ABI_MEMCPY2); /* until the first whole graph: see graphs.h */
    if (cupti.version >= ABI_VERSION_12_8)
        cupti.enable(ABI_MEM_DECOMPRESS);
    cupti.enable(ABI_OVERHEAD);
    cupti.enable(ABI_MEMORY2);
    return ABI_OK;
}

int kinds_enable(bool is_late)
{
    static bool has_begun;
    if (!has_begun)
        configure();
    /* Each time, since a profiler in the program may have had the records in between. */
    int result = cupti.register_buffers(buffers_request, buffers_complete);
    if (result == ABI_OK && !has_begun) {
        (is_late && cupti.enable_and_dump ? cupti.enable_and_dump : cupti.enable)(ABI_DEVICE);
        has_begun = true;
        /* A flood of work may leave no later chance to fetch the devices' records. */
        if (is_late && buffers_counts().lent > 0)
            cupti.flush(0);
    }
    if (result != ABI_OK)
        return result;
    interlock_begin_switch();
    result = enable_work();
    interlock_end_switch();
    return result != ABI_OK || settings.wakes_late ? result : enable_calls(); /* see calls.h */
}

static void disable_all(void)
{
    cupti.disable(ABI_MEMORY2);
    cupti.disable(ABI_OVERHEAD);
    if (cupti.version < ABI_VERSION_13_UPDATE_1) {
        if (settings.wakes_late)
            journal_note("still-tracing",
                         "CUPTI before 13.0 Update 1 can deadlock when it is switched off, so the "
                         "job's launches keep most of tracing's cost until it ends; a newer CUPTI "
                         "does not need that");
        return;
    }
    cupti.disable(ABI_MEM_DECOMPRESS);
    cupti.disable(ABI_MEMCPY2);
    for (size_t i = 0; i < sizeof work / sizeof work[0]; i++)
        cupti.disable(work[i]);
}

void kinds_disable(void)
{
    interlock_begin_switch();
    disable_all();
    interlock_end_switch();
}
