#include "nvprof.h"

#include <inttypes.h>

#include "collectors/import/cupti_codes.h"
#include "collectors/import/symbols/demangle.h"
#include "src/base/text.h"
#include "src/trace/call_names.h"

#define ACTIVITY "CUPTI_ACTIVITY_KIND_"
#define OPERATION_COLUMNS "start end deviceId streamId correlationId"

struct numbered {
    int64_t id;
    uint32_t index;
};

struct marker {
    int64_t id;
    struct range range;
};

/* A database holds one process: its GPU work does not say whose it is. */
struct nvprof {
    struct trace *trace;
    uint32_t process;
    bool driver;
    TABLE(struct numbered) strings, kernel_names, apis;
    TABLE(struct marker) markers;
};

static void nvprof_deinit(struct nvprof *nvprof)
{
    table_deinit(&nvprof->strings);
    table_deinit(&nvprof->kernel_names);
    table_deinit(&nvprof->apis);
    table_deinit(&nvprof->markers);
}

static struct error *read_string(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    int64_t id = value_int(values[0]);
    const char *text;
    TRY(value_text(values[1], &text));
    TABLE_ROW(&nvprof->strings, &id)->index = names_add(&nvprof->trace->names, text);
    return NULL;
}

static uint32_t string_of(const struct nvprof *nvprof, struct value value)
{
    int64_t id = value_int(value);
    uint32_t row = TABLE_FIND(&nvprof->strings, &id);
    return row == NONE ? 0 : nvprof->strings.items[row].index;
}

static uint32_t api_of(struct nvprof *nvprof, int64_t id)
{
    int64_t key = 2 * id + nvprof->driver;
    size_t known = nvprof->apis.count;
    struct numbered *api = TABLE_ROW(&nvprof->apis, &key);
    if (nvprof->apis.count > known) {
        const char *name = call_name_by_id(nvprof->driver, id);
        OWNED char *number =
            format_string("%s call %" PRId64, nvprof->driver ? "driver" : "runtime", id);
        api->index = trace_api(nvprof->trace, name && name[0] ? name : number);
    }
    return api->index;
}

static struct error *read_call(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    if (value_int(values[0]) == 0)
        return NULL;
    if (nvprof->process == NONE)
        nvprof->process = trace_process(nvprof->trace, value_int(values[6]));
    *ARRAY_PUSH(&nvprof->trace->calls) = (struct call){
        .start = value_int(values[0]),
        .end = value_int(values[1]),
        .thread = trace_thread(nvprof->trace, nvprof->process, (uint32_t)value_int(values[2])),
        .correlation = (uint32_t)value_int(values[3]),
        .api = (uint16_t)api_of(nvprof, value_int(values[4])),
        .status = (uint16_t)value_int(values[5])};
    return NULL;
}

static struct operation *add_operation(struct nvprof *nvprof, const struct value *values,
                                       struct operation_type type, int64_t amount)
{
    struct trace *trace = nvprof->trace;
    struct operation *operation = ARRAY_PUSH(&trace->operations);
    *operation = (struct operation){
        .start = value_int(values[0]),
        .end = value_int(values[0]) ? value_int(values[1]) : 0,
        .amount = amount,
        .correlation = (uint32_t)value_int(values[4]),
        .stream = trace_stream(trace, nvprof->process, value_int(values[2]), value_int(values[3])),
        .type = trace_type(trace, type)};
    return operation;
}

static struct error *read_kernel(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    int64_t mangled = string_of(nvprof, values[5]);
    struct numbered *name = TABLE_ROW(&nvprof->kernel_names, &mangled);
    if (!name->index)
        name->index =
            demangle_name(&nvprof->trace->names, trace_name(nvprof->trace, (uint32_t)mangled));
    add_operation(nvprof, values,
                  (struct operation_type){.kind = OP_KERNEL,
                                          .name = name->index,
                                          .block = cupti_block_shape(values + 9)},
                  value_int(values[6]) * value_int(values[7]) * value_int(values[8]));
    return NULL;
}

/*
 * Old versions give a transfer the id of the driver call inside the runtime's, and the runtime's
 * apart.
 */
static void prefer_runtime_id(struct operation *operation, struct value value)
{
    if (value_int(value))
        operation->correlation = (uint32_t)value_int(value);
}

static struct error *read_copy(void *context, const struct value *values)
{
    int64_t peer = value_int(values[value_int(values[10]) == value_int(values[2]) ? 11 : 10]);
    struct operation_type type =
        cupti_copy_type(value_int(values[7]), value_int(values[8]), value_int(values[9]), peer);
    prefer_runtime_id(add_operation(context, values, type, value_int(values[5])), values[6]);
    return NULL;
}

static struct error *read_memset(void *context, const struct value *values)
{
    prefer_runtime_id(
        add_operation(context, values,
                      (struct operation_type){.kind = OP_MEMSET,
                                              .destination = cupti_memory(value_int(values[7]))},
                      value_int(values[5])),
        values[6]);
    return NULL;
}

static struct error *read_link(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    *ARRAY_PUSH(&nvprof->trace->links) =
        (struct link){{value_int(values[0]), nvprof->process, (uint32_t)value_int(values[1])},
                      (uint32_t)value_int(values[2]),
                      (uint32_t)value_int(values[3]),
                      NONE};
    return NULL;
}

/* An object id is a blob: the pid, then the thread, each 32 bits little-endian. */
static uint32_t thread_of(const struct nvprof *nvprof, struct value object)
{
    const void *bytes = object.text;
    uint32_t ids[2] = {0};
    if (object.size >= (int)sizeof ids)
        memcpy(ids, bytes, sizeof ids);
    return trace_thread(nvprof->trace, nvprof->process, le32toh(ids[1]));
}

static struct error *read_overhead(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    *ARRAY_PUSH(&nvprof->trace->overheads) =
        (struct overhead){value_int(values[0]), value_int(values[1]), thread_of(nvprof, values[2]),
                          cupti_overhead(value_int(values[3]))};
    return NULL;
}

/* A range is two rows with one id, in either order. */
static struct error *read_marker(void *context, const struct value *values)
{
    enum { START = 2, END = 4 };
    struct nvprof *nvprof = context;
    int64_t flags = value_int(values[0]), id = value_int(values[2]);
    struct marker *marker = TABLE_ROW(&nvprof->markers, &id);
    if (flags & START) {
        marker->range =
            (struct range){value_int(values[1]), marker->range.end, thread_of(nvprof, values[3]),
                           string_of(nvprof, values[4]), string_of(nvprof, values[5])};
    } else if (flags & END) {
        marker->range.end = value_int(values[1]);
    }
    return NULL;
}

static struct error *read_device(void *context, const struct value *values)
{
    struct nvprof *nvprof = context;
    ARRAY_EACH (device, &nvprof->trace->devices)
        if (device->id == value_int(values[0])) {
            device->name = string_of(nvprof, values[1]);
            device->multiprocessors = (int32_t)value_int(values[2]);
            device->compute_major = (int32_t)value_int(values[3]);
        }
    return NULL;
}

static struct error *read_migration(void *context, const struct value *values)
{
    (void)values;
    trace_note(context, "unified-memory",
               "nvprof's unified-memory migrations are not counted as GPU work; time spent on them "
               "outside kernels shows as idle");
    return NULL;
}

bool nvprof_recognises(const struct database *database)
{
    return database_has_table(database, "StringTable") && database_has_table(database, "Version");
}

static struct error *read_operations(struct database *database, struct nvprof *nvprof)
{
    const char *kernel = OPERATION_COLUMNS " name gridX? gridY? gridZ?" CUPTI_SHAPE_COLUMNS;
    const char *copy = OPERATION_COLUMNS
        " bytes runtimeCorrelationId? copyKind srcKind? dstKind? srcDeviceId? dstDeviceId?";
    TRY(database_scan(database, ACTIVITY "CONCURRENT_KERNEL", kernel, read_kernel, nvprof));
    size_t concurrent = nvprof->trace->operations.count;
    TRY(database_scan(database, ACTIVITY "KERNEL", kernel, read_kernel, nvprof));
    if (nvprof->trace->operations.count > concurrent)
        trace_note(nvprof->trace, "serialised",
                   "nvprof ran the kernels one at a time, as it does to collect metrics, so the "
                   "gaps are not the program's own; record without --metrics");
    TRY(database_scan(database, ACTIVITY "MEMCPY", copy, read_copy, nvprof));
    TRY(database_scan(database, ACTIVITY "MEMCPY2", copy, read_copy, nvprof));
    return database_scan(database, ACTIVITY "MEMSET",
                         OPERATION_COLUMNS " bytes runtimeCorrelationId? memoryKind?", read_memset,
                         nvprof);
}

struct error *nvprof_read(struct database *database, struct trace *trace)
{
    CLEANUP(nvprof_deinit) struct nvprof nvprof = {.trace = trace, .process = NONE};
    trace->facts.source = names_add(&trace->names, "nvprof");
    TRY(database_scan(database, "StringTable", "_id_ value", read_string, &nvprof));
    const char *call = "start end threadId correlationId cbid returnValue? processId?";
    TRY(database_scan(database, ACTIVITY "RUNTIME", call, read_call, &nvprof));
    nvprof.driver = true;
    TRY(database_scan(database, ACTIVITY "DRIVER", call, read_call, &nvprof));
    if (nvprof.process == NONE)
        nvprof.process = trace_process(trace, 0);
    else
        trace_note(trace, "numeric-calls",
                   "nvprof stores only numeric call ids; the names come from CUPTI's list of them, "
                   "and an id that is not on it counts as 'api'");
    TRY(read_operations(database, &nvprof));
    const char *link = "start? correlationId streamId eventId|cudaEventId";
    TRY(database_scan(database, ACTIVITY "SYNCHRONIZATION", link, read_link, &nvprof));
    TRY(database_scan(database, ACTIVITY "CUDA_EVENT", link, read_link, &nvprof));
    TRY(database_scan(database, ACTIVITY "OVERHEAD", "start end objectId overheadKind",
                      read_overhead, &nvprof));
    TRY(database_scan(database, ACTIVITY "MARKER", "flags timestamp id objectId name domain?",
                      read_marker, &nvprof));
    ARRAY_EACH (marker, &nvprof.markers)
        if (marker->range.start) {
            marker->range.end = marker->range.end ? marker->range.end : TIME_LIMIT;
            *ARRAY_PUSH(&trace->ranges) = marker->range;
        }
    TRY(database_scan(database, ACTIVITY "UNIFIED_MEMORY_COUNTER", "counterKind?", read_migration,
                      trace));
    return database_scan(database, ACTIVITY "DEVICE",
                         "id name numMultiprocessors? computeCapabilityMajor?", read_device,
                         &nvprof);
}
