#include "activity.h"

#include <stdlib.h>

#include "collectors/guest/common.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/sampler/sampler.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/spool_file.h"
#include "graphs.h"
#include "library.h"
#include "src/trace/call_table.h"

static uint64_t last_call_time, last_work_time, last_delivery, node_count;
/* Of the spool that is open. */
static struct {
    bool named[2 * ABI_MAX_CALLBACK_ID], has_graph, has_call;
    uint32_t last_correlation, open_captures;
    uint64_t last_launch; /* that ran something, and so must give a record */
} spool;

void activity_begin_spool(void)
{
    memset(&spool, 0, sizeof spool);
    last_delivery = clock_ns(CLOCK_REALTIME);
}

void activity_define_anew(void)
{
    memset(spool.named, 0, sizeof spool.named);
    spool.has_graph = false;
}

uint64_t activity_last_work_time(void)
{
    return last_work_time;
}

bool activity_lacks_work(void)
{
    return spool.last_launch > last_delivery + SECOND;
}

uint64_t activity_last_call_time(void)
{
    return last_call_time;
}

uint64_t activity_node_count(void)
{
    return node_count;
}

/* Ids count up through the whole process, and wrap. */
static bool is_after_last_call(uint32_t correlation)
{
    return !spool.has_call || (int32_t)(correlation - spool.last_correlation) > 0;
}

/* A call that is captured into a graph runs nothing, and the capture may have begun unseen. */
static void follow_captures(const struct abi_api *call, enum call_class class)
{
    if (class == CALL_BEGIN_CAPTURE && !call->status)
        spool.open_captures++;
    else if (class == CALL_END_CAPTURE && spool.open_captures)
        spool.open_captures--;
    else if (class == CALL_END_CAPTURE)
        spool.last_launch = 0;
}

static void write_call(const struct abi_api *call)
{
    static struct {
        struct call_kind kind;
        bool runs_work;
    } apis[2 * ABI_MAX_CALLBACK_ID];
    if (call->end > last_call_time)
        last_call_time = call->end;
    if (call->id >= ABI_MAX_CALLBACK_ID)
        return;
    bool driver = call->kind == ABI_DRIVER;
    uint32_t api = 2 * call->id + driver;
    if (!spool.named[api]) {
        const char *name =
            library_call_name(driver ? ABI_DOMAIN_DRIVER : ABI_DOMAIN_RUNTIME, call->id);
        struct spool_api record = {SPOOL_HEAD(api, SPOOL_API), .name = journal_string(name),
                                   .api = api};
        spool_file_append(&record.head);
        spool.named[api] = true;
        struct call_kind kind = apis[api].kind = call_classify(name ? name : "");
        apis[api].runs_work = kind.class == CALL_LAUNCH ||
                              (name && kind.class == CALL_COPY && !strstr(name, "Prefetch"));
    }
    if (apis[api].runs_work)
        sampler_watch(call->thread);
    follow_captures(call, apis[api].kind.class);
    if (!settings_wanted(call->start, call->end))
        return;
    if (is_after_last_call(call->correlation))
        spool.last_correlation = call->correlation;
    spool.has_call = true;
    if (apis[api].runs_work && !call->status && !spool.open_captures)
        spool.last_launch = call->start;
    if ((apis[api].kind.flags & CALL_GRAPH) && !spool.has_graph) {
        graphs_note_launch();
        spool.has_graph = true;
    }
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
    /* Unfinished work has no times. It is kept if the latest call is, or its own launch was. */
    bool timed = record->start != 0 && record->end >= record->start;
    last_work_time = timed && record->end > last_work_time ? record->end : last_work_time;
    /* What a block has launched may start after its end. */
    if (timed ? settings_wanted(settings.in_blocks ? 0 : record->start, record->end)
              : settings_wanted(last_call_time, last_call_time) ||
                    !is_after_last_call(record->correlation))
        spool_file_append(&record->head);
}

static void write_kernel(const struct abi_kernel *kernel)
{
    struct spool_operation record = operation(SPOOL_KERNEL, kernel->start, kernel->end,
                                              kernel->device, kernel->stream, kernel->correlation);
    node_count += kernel->graph != 0;
    record.name = journal_string(kernel->name);
    record.amount =
        (uint64_t)kernel->grid[0] * (uint64_t)kernel->grid[1] * (uint64_t)kernel->grid[2];
    record.threads = (uint16_t)(kernel->block[0] * kernel->block[1] * kernel->block[2]);
    record.registers = kernel->registers;
    record.shared_bytes = (uint32_t)kernel->static_shared + (uint32_t)kernel->dynamic_shared;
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

/* The engine that does it works like one that copies within the device. */
static void write_decompression(const struct abi_decompression *work)
{
    enum { DEVICE_TO_DEVICE = 8, DEVICE_MEMORY = 3 };
    struct spool_operation record = operation(SPOOL_COPY, work->start, work->end, work->device,
                                              work->stream, work->correlation);
    record.amount = work->bytes;
    record.direction = DEVICE_TO_DEVICE;
    record.source = record.destination = DEVICE_MEMORY;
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
    graphs_count_device();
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
        /* If late, it was another tool that asked for these, and calls.c has the same. */
        if (!settings.wakes_late)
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
    case ABI_MEM_DECOMPRESS:
        write_decompression(record);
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
    if (buffer->is_own) {
        const struct abi_api *calls = (const void *)buffer->data;
        for (size_t i = 0; spool_file_is_open() && i < buffer->used / sizeof *calls; i++)
            write_call(&calls[i]);
        return;
    }
    last_delivery = clock_ns(CLOCK_REALTIME);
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
