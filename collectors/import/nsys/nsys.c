#include "nsys.h"

#include "collectors/import/cupti_codes.h"
#include "collectors/import/symbols/demangle.h"
#include "nsys_devices.h"
#include "nsys_exchanges.h"
#include "nsys_facts.h"
#include "nsys_host.h"
#include "src/base/text.h"

#define ACTIVITY "CUPTI_ACTIVITY_KIND_"
#define OPERATION_COLUMNS "start end deviceId streamId correlationId? globalPid?"

struct nsys {
    struct trace *trace;
    struct nsys_strings strings;
    struct nsys_host host;
};

/* What a key in the file became in the trace. */
enum lookup {
    PROCESS,
    THREAD,
    STREAM,
    API,
    NAME,
    KERNEL_NAME,
    KERNEL,
    COPY,
    OTHER_OPERATION,
    LOOKUP_COUNT
};

struct cached {
    int64_t key[2];
    uint32_t index;
};

struct scanner {
    struct nsys *nsys;
    struct trace *trace;
    TABLE(struct cached) caches[LOOKUP_COUNT];
    struct cached last[LOOKUP_COUNT];
    TABLE(struct cached) domains;
    enum operation_kind other_kind;
};

static void scanner_deinit(struct scanner *scanner)
{
    for (size_t i = 0; i < LOOKUP_COUNT; i++)
        table_deinit(&scanner->caches[i]);
    table_deinit(&scanner->domains);
}

static const char *string_of(const struct nsys *nsys, int64_t id)
{
    return nsys_string(&nsys->strings, id);
}

static uint32_t process_of(struct trace *trace, int64_t global)
{
    return trace_process(trace, nsys_pid(global));
}

static uint32_t add_row(const struct nsys *nsys, enum lookup what, int64_t a, int64_t b)
{
    struct trace *trace = nsys->trace;
    switch (what) {
    case PROCESS:
        return process_of(trace, a);
    case THREAD:
        return trace_thread(trace, process_of(trace, a), nsys_tid(a));
    case STREAM:
        return trace_stream(trace, process_of(trace, a), b >> 32, b & 0xffffffff);
    case API:
        return trace_api(trace, string_of(nsys, a));
    case NAME:
        return names_add(&trace->names, string_of(nsys, a));
    case KERNEL_NAME: {
        /* nsys's own demangler spells names differently, so ours is used where it can be. */
        uint32_t name = demangle_name(&trace->names, string_of(nsys, b));
        if (name == 0 || starts_with(trace_name(trace, name), "_Z")) {
            name = names_add(&trace->names, string_of(nsys, a));
            trace->facts.features |= TRACE_FOREIGN_NAMES;
        }
        return name;
    }
    case KERNEL: {
        struct operation_type type = {.kind = OP_KERNEL, .name = (uint32_t)a};
        memcpy(&type.block, &b, sizeof b);
        return trace_type(trace, type);
    }
    case COPY:
        return trace_type(trace, cupti_copy_type(a & 0xff, a >> 8 & 0xff, a >> 16 & 0xff, b));
    default:
        return trace_type(
            trace, (struct operation_type){.kind = (uint8_t)a, .destination = cupti_memory(b)});
    }
}

static uint32_t look_up(struct scanner *scanner, enum lookup what, int64_t a, int64_t b)
{
    struct cached *last = &scanner->last[what];
    size_t known = scanner->caches[what].count;
    if (known && last->key[0] == a && last->key[1] == b)
        return last->index;
    const int64_t key[] = {a, b};
    struct cached *cached = TABLE_ROW(&scanner->caches[what], &key);
    if (scanner->caches[what].count > known)
        cached->index = add_row(scanner->nsys, what, a, b);
    *last = *cached;
    return cached->index;
}

static struct error *read_string(void *context, const struct value *values)
{
    struct nsys *nsys = context;
    const char *text;
    int64_t id = value_int(values[0]);
    TRY(value_text(values[1], &text));
    TABLE_ROW(&nsys->strings.ids, &id)->text = names_keep(&nsys->strings.names, text);
    return NULL;
}

static struct error *read_call(void *context, const struct value *values)
{
    /* With CUDA backtraces on, a call has a second row, which only holds its stack. */
    enum { BACKTRACE_CLASS = 67 };
    struct scanner *scanner = context;
    if (!value_is_null(values[7]))
        *ARRAY_PUSH(&scanner->nsys->host.call_chains) = (struct nsys_call_chain){
            {look_up(scanner, THREAD, value_int(values[2]), 0), (uint32_t)value_int(values[3])},
            value_int(values[7])};
    if (value_int(values[6]) == BACKTRACE_CLASS)
        return NULL;
    *ARRAY_PUSH(&scanner->trace->calls) =
        (struct call){.start = value_int(values[0]),
                      .end = value_int(values[1]),
                      .thread = look_up(scanner, THREAD, value_int(values[2]), 0),
                      .correlation = (uint32_t)value_int(values[3]),
                      .api = (uint16_t)look_up(scanner, API, value_int(values[4]), 0),
                      .status = (uint16_t)value_int(values[5])};
    return NULL;
}

static void add_operation(struct scanner *scanner, const struct value *values, uint32_t type,
                          int64_t amount)
{
    uint64_t stream = (uint64_t)value_int(values[2]) << 32 | (uint32_t)value_int(values[3]);
    *ARRAY_PUSH(&scanner->trace->operations) = (struct operation){
        .start = value_int(values[0]),
        .end = value_int(values[1]),
        .amount = amount,
        .correlation = (uint32_t)value_int(values[4]),
        .stream = look_up(scanner, STREAM, value_int(values[5]), (int64_t)stream),
        .type = type};
}

static struct error *read_kernel(void *context, const struct value *values)
{
    int64_t mangled = value_is_null(values[7]) ? -1 : value_int(values[7]);
    uint32_t name = look_up(context, KERNEL_NAME, value_int(values[6]), mangled);
    union {
        struct block_shape block;
        int64_t key;
    } shape = {cupti_block_shape(values + 11)};
    add_operation(context, values, look_up(context, KERNEL, name, shape.key),
                  value_int(values[8]) * value_int(values[9]) * value_int(values[10]));
    return NULL;
}

/* nsys numbers memory kinds from 0 for pageable, one below CUPTI. */
static int64_t memory_kind(struct value value)
{
    return value_is_null(value) ? 0 : (value_int(value) + 1) & 0xff;
}

static struct error *read_copy(void *context, const struct value *values)
{
    int64_t kinds =
        (value_int(values[7]) & 0xff) | memory_kind(values[8]) << 8 | memory_kind(values[9]) << 16;
    struct value peer = values[value_int(values[10]) == value_int(values[2]) ? 11 : 10];
    add_operation(context, values,
                  look_up(context, COPY, kinds, value_is_null(peer) ? -1 : value_int(peer)),
                  value_int(values[6]));
    return NULL;
}

/* As a copy within the device, which is how the collector records it. */
static struct error *read_decompression(void *context, const struct value *values)
{
    enum { WITHIN_DEVICE = 8 | 3 << 8 | 3 << 16 };
    add_operation(context, values, look_up(context, COPY, WITHIN_DEVICE, -1), value_int(values[6]));
    return NULL;
}

static struct error *read_other_operation(void *context, const struct value *values)
{
    struct scanner *scanner = context;
    add_operation(scanner, values,
                  look_up(scanner, OTHER_OPERATION, scanner->other_kind, memory_kind(values[7])),
                  value_int(values[6]));
    return NULL;
}

static uint32_t id_or_none(struct value value)
{
    return value_is_null(value) ? NONE : (uint32_t)value_int(value);
}

/* `syncType` is not to be trusted, so what a row means is left to its call's name. */
static struct error *read_link(void *context, const struct value *values)
{
    struct scanner *scanner = context;
    struct call_reference of = {value_int(values[0]),
                                look_up(scanner, PROCESS, value_int(values[1]), 0),
                                (uint32_t)value_int(values[2])};
    *ARRAY_PUSH(&scanner->trace->links) =
        (struct link){of, id_or_none(values[3]), id_or_none(values[4]), NONE};
    return NULL;
}

static struct error *read_overhead(void *context, const struct value *values)
{
    struct scanner *scanner = context;
    enum overhead_kind kind = overhead_by_name(string_of(scanner->nsys, value_int(values[3])));
    /* ENUM_CUPTI_OVERHEAD_TYPE, from 2025.5. */
    static const enum overhead_kind types[] = {
        [2] = OVERHEAD_LOADING, OVERHEAD_TRACER,  OVERHEAD_TRACER,    OVERHEAD_TRACER,
        OVERHEAD_LOADING,       OVERHEAD_LOADING, OVERHEAD_QUEUE_FULL};
    if (kind == OVERHEAD_OTHER && (uint64_t)value_int(values[4]) < COUNT_OF(types))
        kind = types[value_int(values[4])];
    *ARRAY_PUSH(&scanner->trace->overheads) =
        (struct overhead){value_int(values[0]), value_int(values[1]),
                          look_up(scanner, THREAD, value_int(values[2]), 0), kind};
    return NULL;
}

static struct error *read_marker(void *context, const struct value *values)
{
    enum {
        MARK = 34,
        PUSH_POP = 59,
        START_END = 60,
        TEXT_PUSH_POP = 70,
        TEXT_START_END = 71,
        DOMAIN_CREATE = 75
    };
    struct scanner *scanner = context;
    int64_t type = value_int(values[2]), global = value_int(values[3]);
    const char *text;
    if (type == MARK) {
        TRY(value_text(values[7], &text));
        nsys_host_add_mark(
            &scanner->nsys->host, value_int(values[0]), global,
            value_is_null(values[8]) ? text : string_of(scanner->nsys, value_int(values[8])));
    }
    if (type != PUSH_POP && type != START_END && type != TEXT_PUSH_POP && type != TEXT_START_END &&
        type != DOMAIN_CREATE)
        return NULL;
    TRY(value_text(values[4], &text));
    uint32_t name =
        text[0] || value_is_null(values[5]) ? 0 : look_up(scanner, NAME, value_int(values[5]), 0);
    if (text[0])
        name = names_add(&scanner->trace->names, text);
    /* A domain may be named after its ranges, so they hold its row here until all are read. */
    const int64_t key[] = {global >> 24, value_int(values[6])};
    uint32_t domain = TABLE_INTERN(&scanner->domains, &key);
    if (type == DOMAIN_CREATE)
        scanner->domains.items[domain].index = name;
    else
        *ARRAY_PUSH(&scanner->trace->ranges) = (struct range){
            value_int(values[0]), value_is_null(values[1]) ? TIME_LIMIT : value_int(values[1]),
            look_up(scanner, THREAD, global, 0), name, domain};
    return NULL;
}

static struct error *read_events(struct database *database, struct nsys *nsys)
{
    static const char link_columns[] = "start? globalPid? correlationId? streamId? eventId?",
                      overhead_columns[] = "start end globalTid? nameId? overheadType?";
    static const struct {
        const char *table, *columns;
        row_fn *read;
        enum operation_kind kind;
    } tables[] = {
        {ACTIVITY "RUNTIME",
         "start end globalTid correlationId nameId returnValue? eventClass? callchainId?",
         read_call},
        {ACTIVITY "KERNEL",
         OPERATION_COLUMNS
         " demangledName|shortName mangledName? gridX? gridY? gridZ?" CUPTI_SHAPE_COLUMNS,
         read_kernel},
        {ACTIVITY "MEMCPY",
         OPERATION_COLUMNS " bytes copyKind srcKind? dstKind? srcDeviceId? dstDeviceId?",
         read_copy},
        {ACTIVITY "MEM_DECOMPRESS", OPERATION_COLUMNS " sourceBytes?", read_decompression},
        {ACTIVITY "MEMSET", OPERATION_COLUMNS " bytes? memKind?", read_other_operation, OP_MEMSET},
        {ACTIVITY "GRAPH_TRACE", OPERATION_COLUMNS " bytes? memKind?", read_other_operation,
         OP_GRAPH},
        {ACTIVITY "SYNCHRONIZATION", link_columns, read_link},
        {ACTIVITY "CUDA_EVENT", link_columns, read_link},
        {"PROFILER_OVERHEAD", overhead_columns, read_overhead},
        {ACTIVITY "OVERHEAD", overhead_columns, read_overhead},
        {"NVTX_EVENTS",
         "start end eventType globalTid text? textId? domainId? jsonText? jsonTextId?",
         read_marker}};
    CLEANUP(scanner_deinit) struct scanner scanner = {.nsys = nsys, .trace = nsys->trace};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        scanner.other_kind = tables[i].kind;
        TRY(database_scan_events(database, tables[i].table, tables[i].columns, NULL, tables[i].read,
                                 &scanner));
    }
    ARRAY_EACH (range, &scanner.trace->ranges)
        range->domain = scanner.domains.items[range->domain].index;
    return NULL;
}

bool nsys_recognises(const struct database *database)
{
    return database_has_table(database, "StringIds");
}

static void nsys_deinit(struct nsys *nsys)
{
    names_deinit(&nsys->strings.names);
    table_deinit(&nsys->strings.ids);
    nsys_host_deinit(&nsys->host);
}

struct error *nsys_read(struct database *database, struct time_span part, struct trace *trace)
{
    CLEANUP(nsys_deinit) struct nsys nsys = {.trace = trace};
    trace->facts.source = names_add(&trace->names, "nsys");
    trace->facts.origin = 0; /* as in its own timeline */
    database_want(database, part, ACTIVITY "RUNTIME", "start");
    TRY(database_scan(database, "StringIds", "id value", read_string, &nsys));
    TRY(read_events(database, &nsys));
    if (database_has_table(database, ACTIVITY "OVERHEAD"))
        trace->facts.features |= TRACE_LOADING_RECORDS;
    TRY(nsys_host_read(&nsys.host, database, &nsys.strings, trace));
    TRY(nsys_read_devices(database, trace));
    TRY(nsys_read_facts(database, trace));
    return nsys_read_exchanges(database, &nsys.strings, trace);
}
