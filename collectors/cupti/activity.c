#include "activity.h"

#include <stdlib.h>

#include "common.h"
#include "graphs.h"
#include "journal.h"
#include "kept.h"
#include "library.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "spool_file.h"
#include "src/trace/call_table.h"

static void set_flag(uint32_t attribute)
{
    uint8_t on = 1;
    size_t size = sizeof on;
    cupti.set_attribute(attribute, &size, &on);
}

static bool can_choose_calls(void)
{
    return cupti.enable_runtime_call && cupti.enable_driver_call;
}

static void switch_driver_calls(bool on)
{
    for (uint32_t id = 1; id < ABI_MAX_CALLBACK_ID; id++) {
        const char *name = library_call_name(ABI_DOMAIN_DRIVER, id);
        if (name && call_is_traced_in_driver(call_classify(name)))
            cupti.enable_driver_call(id, on);
    }
}

/* Tracing trivial calls, or the whole driver API, doubles the cost of recording. */
static int enable_calls(void)
{
    int result = cupti.enable(ABI_RUNTIME);
    if (result != ABI_OK)
        return result;
    if (!can_choose_calls()) {
        journal_note("every-call",
                     "CUPTI before 12.5 cannot leave out trivial calls, so recording slowed the "
                     "program more than usual and widened its gaps; upgrade the program's own "
                     "nvidia-cuda-cupti-cu12, or if it has none set " SPOOL_ENV_CUPTI
                     " to a newer one");
        return cupti.enable(ABI_DRIVER);
    }
    for (uint32_t id = 1; id < ABI_MAX_CALLBACK_ID; id++) {
        const char *name = library_call_name(ABI_DOMAIN_RUNTIME, id);
        if (name && call_classify(name).class == CALL_TRIVIAL)
            cupti.enable_runtime_call(id, 0);
    }
    switch_driver_calls(true);
    return ABI_OK;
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

/* Always together: with kernels alone, CUPTI 13.0 leaks GPU memory in graphs. */
static const enum abi_kind work[] = {ABI_CONCURRENT_KERNEL, ABI_MEMCPY, ABI_MEMSET};
static bool work_is_on;

int activity_enable(bool is_late)
{
    static bool has_begun;
    if (!has_begun)
        configure();
    /* Each time, since a profiler in the program may have had the records in between. */
    int result = cupti.register_buffers(buffers_request, buffers_complete);
    if (result == ABI_OK && !has_begun) {
        (is_late && cupti.enable_and_dump ? cupti.enable_and_dump : cupti.enable)(ABI_DEVICE);
        has_begun = true;
    }
    for (size_t i = 0; i < sizeof work / sizeof work[0] && result == ABI_OK; i++)
        result = cupti.enable(work[i]);
    if (result != ABI_OK)
        return result;
    if (!work_is_on)
        graphs_switch(true);
    work_is_on = true;
    graphs_note();
    cupti.enable(ABI_OVERHEAD);
    cupti.enable(ABI_MEMORY2);
    return enable_calls();
}

bool activity_can_stop_work(void)
{
    return cupti.version >= ABI_VERSION_13_UPDATE_1;
}

void activity_disable(void)
{
    if (can_choose_calls())
        switch_driver_calls(false);
    else
        cupti.disable(ABI_DRIVER);
    cupti.disable(ABI_RUNTIME);
    cupti.disable(ABI_MEMORY2);
    cupti.disable(ABI_OVERHEAD);
    if (!activity_can_stop_work()) {
        journal_note("still-tracing",
                     "CUPTI before 13.0 Update 1 can deadlock when it is switched off, so the "
                     "program's launches keep most of tracing's cost until it ends; a newer CUPTI "
                     "does not need that");
        return;
    }
    graphs_switch(false);
    for (size_t i = 0; i < sizeof work / sizeof work[0]; i++)
        cupti.disable(work[i]);
    work_is_on = false;
}

static uint64_t last_call_time;
static bool named[2 * ABI_MAX_CALLBACK_ID];

void activity_begin_spool(void)
{
    memset(named, 0, sizeof named);
}

uint64_t activity_last_call_time(void)
{
    return last_call_time;
}

static void write_call(const struct abi_api *call)
{
    static bool launches[2 * ABI_MAX_CALLBACK_ID];
    if (call->end > last_call_time)
        last_call_time = call->end;
    if (call->id >= ABI_MAX_CALLBACK_ID)
        return;
    bool driver = call->kind == ABI_DRIVER;
    uint32_t api = 2 * call->id + driver;
    if (!named[api]) {
        const char *name =
            library_call_name(driver ? ABI_DOMAIN_DRIVER : ABI_DOMAIN_RUNTIME, call->id);
        struct spool_api record = {SPOOL_HEAD(api, SPOOL_API), .name = journal_string(name),
                                   .api = api};
        spool_file_append(&record.head);
        named[api] = true;
        enum call_class class = call_classify(name ? name : "").class;
        launches[api] = class == CALL_LAUNCH || class == CALL_COPY;
    }
    if (launches[api])
        sampler_watch(call->thread);
    if (!settings_wanted(call->start, call->end))
        return;
    struct spool_call record = {SPOOL_HEAD(call, SPOOL_CALL),
                                call->start,
                                call->end,
                                call->thread,
                                call->correlation,
                                api,
                                call->status};
    spool_file_append(&record.head);
}

static struct spool_operation operation(enum spool_operation_kind kind, uint64_t start,
                                        uint64_t end, uint32_t device, uint32_t stream,
                                        uint32_t correlation)
{
    return (struct spool_operation){SPOOL_HEAD(operation, SPOOL_OPERATION),
                                    .kind = kind,
                                    .start = start,
                                    .end = end,
                                    .device = device,
                                    .stream = stream,
                                    .correlation = correlation,
                                    .peer = SPOOL_NONE};
}

static void write_operation(const struct spool_operation *record)
{
    /* Unfinished work has no times; it is kept, and placed by the calls around it. */
    bool timed = record->start != 0 && record->end >= record->start;
    if (timed ? settings_wanted(record->start, record->end)
              : settings_wanted(last_call_time, last_call_time))
        spool_file_append(&record->head);
}

static void write_kernel(const struct abi_kernel *kernel)
{
    struct spool_operation record = operation(SPOOL_KERNEL, kernel->start, kernel->end,
                                              kernel->device, kernel->stream, kernel->correlation);
    record.name = journal_string(kernel->name);
    record.amount =
        (uint64_t)kernel->grid[0] * (uint64_t)kernel->grid[1] * (uint64_t)kernel->grid[2];
    write_operation(&record);
}

static void write_transfer(const struct abi_transfer *transfer)
{
    struct spool_operation record =
        operation(transfer->kind == ABI_MEMSET ? SPOOL_MEMSET : SPOOL_COPY, transfer->start,
                  transfer->end, transfer->device, transfer->stream, transfer->correlation);
    record.amount = transfer->bytes;
    if (record.kind == SPOOL_COPY) {
        record.direction = transfer->direction;
        record.source = transfer->source;
        record.destination = transfer->destination;
    } else {
        record.destination = (uint8_t)((const struct abi_memset *)(const void *)transfer)->memory;
    }
    if (transfer->kind == ABI_MEMCPY2) {
        const struct abi_peer_copy *copy = (const void *)transfer;
        record.correlation = copy->correlation;
        record.peer =
            copy->source_device == copy->device ? copy->destination_device : copy->source_device;
    }
    write_operation(&record);
}

static void write_graph(const struct abi_graph *graph)
{
    struct spool_operation record = operation(SPOOL_GRAPH, graph->start, graph->end, graph->device,
                                              graph->stream, graph->correlation);
    write_operation(&record);
}

static void write_allocation(const struct abi_memory *memory)
{
    bool pooled = memory->pool_type != 0;
    struct spool_allocation record = {SPOOL_HEAD(allocation, SPOOL_ALLOCATION),
                                      .time = memory->time,
                                      .address = memory->address,
                                      .bytes = memory->bytes,
                                      .release_threshold = pooled ? memory->release_threshold : 0,
                                      .correlation = memory->correlation,
                                      .memory = (uint8_t)memory->memory,
                                      .is_free = memory->operation == ABI_MEMORY_RELEASE,
                                      .is_pooled = pooled};
    /* The report warns of managed memory, which may have been allocated before a delay ended. */
    static bool has_managed;
    bool first_managed = !has_managed && (memory->memory == ABI_MEMORY_MANAGED ||
                                          memory->memory == ABI_MEMORY_MANAGED_STATIC);
    has_managed |= first_managed;
    if (first_managed || settings_wanted(memory->time, memory->time))
        spool_file_append(&record.head);
}

static void write_overhead(const struct abi_overhead *overhead)
{
    struct spool_overhead record = {
        SPOOL_HEAD(overhead, SPOOL_OVERHEAD), overhead->start, overhead->end,
        overhead->object == ABI_OBJECT_THREAD ? overhead->thread : 0, overhead->overhead};
    if (settings_wanted(overhead->start, overhead->end))
        spool_file_append(&record.head);
}

static void write_device(const struct abi_device *device)
{
    graphs_count_device(device);
    if (!device->is_visible)
        return;
    struct spool_device record = {SPOOL_HEAD(device, SPOOL_DEVICE),
                                  .name = journal_string(device->name),
                                  .id = device->id,
                                  .multiprocessors = device->multiprocessors,
                                  .compute_major = device->compute_major,
                                  .compute_minor = device->compute_minor};
    memcpy(record.uuid, device->is_mig ? device->mig_uuid : device->uuid, sizeof record.uuid);
    kept_device(&record, device->name);
    spool_file_append(&record.head);
}

static void write_record(const void *record)
{
    switch (*(const uint32_t *)record) {
    case ABI_RUNTIME:
    case ABI_DRIVER:
        write_call(record);
        break;
    case ABI_CONCURRENT_KERNEL:
        write_kernel(record);
        break;
    case ABI_MEMCPY:
    case ABI_MEMCPY2:
    case ABI_MEMSET:
        write_transfer(record);
        break;
    case ABI_GRAPH_TRACE:
        write_graph(record);
        break;
    case ABI_MEMORY2:
        write_allocation(record);
        break;
    case ABI_OVERHEAD:
        write_overhead(record);
        break;
    case ABI_DEVICE:
        write_device(record);
        break;
    default:
        break;
    }
}

void activity_write(const struct buffer *buffer)
{
    void *record = NULL;
    while (buffer->used > 0 && cupti.next_record(buffer->data, buffer->used, &record) == ABI_OK) {
        if (spool_file_is_open() || *(const uint32_t *)record == ABI_DEVICE)
            write_record(record);
        /*
         * Each launch that finds the queue full brings some, so a long run would grow without end.
         */
        if (*(const uint32_t *)record == ABI_OVERHEAD && cupti.version >= ABI_VERSION_12_4)
            free(((struct abi_overhead *)record)->details);
    }
}
