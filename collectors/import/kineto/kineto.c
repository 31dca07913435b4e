#include "kineto.h"

#include "collectors/import/cupti_codes.h"
#include "collectors/import/host_spans.h"
#include "collectors/import/symbols/demangle.h"
#include "collectors/import/trace_events.h"
#include "kineto_exchanges.h"
#include "kineto_pairs.h"
#include "src/base/units.h"

struct described_device {
    int64_t id, multiprocessors, compute_major;
    uint32_t name;
};

/* A kernel's blocks, if its launch turns out to be one whose grid counts work-items. */
struct other_size {
    uint32_t operation;
    int64_t blocks;
};

/* A file holds one process, unless it was merged and its pids say whose each event is. */
struct kineto {
    struct trace *trace;
    struct json_lexer lexer;
    struct kineto_event event;
    struct kineto_pairs held;
    struct host_spans spans;
    ARRAY(struct described_device) devices;
    ARRAY(struct other_size) other_sizes;
    TABLE(uint32_t) owners; /* by process: its name, or 0 */
    ARRAY(int64_t) pids;    /* likewise */
    uint32_t process;       /* of the event */
    int64_t rank, job_size;
    uint32_t host;
    bool recognised, has_fractions;
};

static void kineto_deinit(struct kineto *kineto)
{
    json_lexer_deinit(&kineto->lexer);
    kineto_event_deinit(&kineto->event);
    kineto_pairs_deinit(&kineto->held);
    host_spans_deinit(&kineto->spans);
    array_deinit(&kineto->devices);
    array_deinit(&kineto->other_sizes);
    table_deinit(&kineto->owners);
    array_deinit(&kineto->pids);
}

static int64_t or_else(int64_t number, int64_t otherwise)
{
    return number != KINETO_ABSENT ? number : otherwise;
}

static uint32_t event_name(struct kineto *kineto)
{
    return names_intern(&kineto->trace->names, kineto->event.name.data, kineto->event.name.length);
}

/*
 * "Memcpy HtoD (Pageable -> Device)"; older ROCm has "CopyHostToDevice". PyTorch's cuspy backend
 * names it "Memcpy", and gives the rest as arguments.
 */
static struct operation_type copy_type(const struct kineto_event *event)
{
    const char *name = text_string(&event->name);
    enum direction direction = direction_by_name(name);
    const char *source = strchr(name, '('), *destination = strstr(name, "-> ");
    return (struct operation_type){
        .kind = OP_COPY,
        .peer = -1,
        .direction = direction ? direction : direction_by_name(text_string(&event->copy_kind)),
        .source = source ? memory_by_name(source + 1) : (uint8_t)event->numbers.source,
        .destination =
            destination ? memory_by_name(destination + 3) : (uint8_t)event->numbers.destination};
}

/* "Memset (Device)". */
static struct operation_type memset_type(const struct kineto_event *event)
{
    const char *memory = strchr(text_string(&event->name), '(');
    return (struct operation_type){.kind = OP_MEMSET,
                                   .destination = memory ? memory_by_name(memory + 1)
                                                         : (uint8_t)event->numbers.destination};
}

static void add_operation(struct kineto *kineto, struct operation_type type, int64_t amount)
{
    struct trace *trace = kineto->trace;
    const struct kineto_numbers *numbers = &kineto->event.numbers;
    *ARRAY_PUSH(&trace->operations) = (struct operation){
        .start = numbers->start,
        .end = numbers->start + numbers->duration,
        .amount = or_else(amount, 0),
        .correlation = (uint32_t)or_else(numbers->correlation, 0),
        .stream = trace_stream(trace, kineto->process, or_else(numbers->device, numbers->pid),
                               or_else(numbers->stream, numbers->tid)),
        .type = trace_type(trace, type)};
}

static void add_kernel(struct kineto *kineto)
{
    const int64_t *grid = kineto->event.numbers.grid, *block = kineto->event.numbers.block;
    struct other_size other = {(uint32_t)kineto->trace->operations.count, 1};
    for (size_t i = 0; i < 3; i++)
        other.blocks *= block[i] > 0 && grid[i] % block[i] == 0 ? grid[i] / block[i] : 0;
    if (other.blocks)
        *ARRAY_PUSH(&kineto->other_sizes) = other;
    uint32_t name = demangle_name(&kineto->trace->names, text_string(&kineto->event.name));
    struct block_shape shape =
        block_shape_of(block[0] * block[1] * block[2], or_else(kineto->event.numbers.registers, 0),
                       or_else(kineto->event.numbers.shared_bytes, 0));
    add_operation(kineto, (struct operation_type){.kind = OP_KERNEL, .name = name, .block = shape},
                  grid[0] * grid[1] * grid[2]);
    kineto_add_collective(kineto->trace, &kineto->event, kineto->process);
}

/* By hip_ext.h, hipExtModuleLaunchKernel takes a global size in work-items, as OpenCL does. */
static void resize_kernels(struct kineto *kineto)
{
    struct trace *trace = kineto->trace;
    CLEANUP(table_deinit) TABLE(uint64_t) launches = {0};
    ARRAY_EACH (call, &trace->calls) {
        uint64_t key = (uint64_t)call_process(trace, call) << 32 | call->correlation;
        if (strcmp(call_name(trace, call), "hipExtModuleLaunchKernel") == 0)
            TABLE_INTERN(&launches, &key);
    }
    ARRAY_EACH (other, &kineto->other_sizes) {
        struct operation *kernel = &trace->operations.items[other->operation];
        uint64_t key =
            (uint64_t)operation_stream(trace, kernel)->process << 32 | kernel->correlation;
        if (launches.count && TABLE_FIND(&launches, &key) != NONE)
            kernel->amount = other->blocks;
    }
}

static void choose_process(struct kineto *kineto, const char *owner)
{
    uint32_t name = owner[0] ? names_add(&kineto->trace->names, owner) : 0;
    if (kineto->pids.count && kineto->owners.items[kineto->process] == name)
        return;
    /* Far beyond any job's ranks in one file; it keeps a corrupt one from costing much. */
    enum { MOST_OWNERS = 1024 };
    if (kineto->owners.count == MOST_OWNERS && TABLE_FIND(&kineto->owners, &name) == NONE)
        return;
    kineto->process = TABLE_INTERN(&kineto->owners, &name);
    if (kineto->process == kineto->pids.count)
        *ARRAY_PUSH(&kineto->pids) = KINETO_ABSENT;
}

static uint32_t event_thread(struct kineto *kineto)
{
    const struct kineto_numbers *numbers = &kineto->event.numbers;
    if (kineto->pids.items[kineto->process] == KINETO_ABSENT)
        kineto->pids.items[kineto->process] = numbers->pid;
    return trace_thread(kineto->trace, kineto->process, or_else(numbers->tid, 0));
}

static void add_call(struct kineto *kineto)
{
    const struct kineto_numbers *numbers = &kineto->event.numbers;
    *ARRAY_PUSH(&kineto->trace->calls) =
        (struct call){.start = numbers->start,
                      .end = numbers->start + numbers->duration,
                      .correlation = (uint32_t)or_else(numbers->correlation, 0),
                      .thread = event_thread(kineto),
                      .api = trace_api(kineto->trace, text_string(&kineto->event.name))};
}

/* A wait names the call that recorded its event, so that call's id serves as the event's. */
static void add_links(struct kineto *kineto)
{
    const struct kineto_numbers *numbers = &kineto->event.numbers;
    uint32_t event = numbers->waited_record > 0 ? (uint32_t)numbers->waited_record : NONE;
    uint32_t stream = numbers->stream >= 0 ? (uint32_t)numbers->stream : NONE;
    *ARRAY_PUSH(&kineto->trace->links) =
        (struct link){{numbers->start, kineto->process, (uint32_t)or_else(numbers->correlation, 0)},
                      stream,
                      event,
                      NONE};
    if (event != NONE && numbers->waited_stream >= 0)
        *ARRAY_PUSH(&kineto->trace->links) = (struct link){{numbers->start, kineto->process, event},
                                                           (uint32_t)numbers->waited_stream,
                                                           event,
                                                           NONE};
}

static void add_span(struct kineto *kineto, struct host_span span, const char *operator_name,
                     const char *frames)
{
    static const char wrapper[] = "autograd::engine::evaluate_function: ";
    if (starts_with(operator_name, wrapper))
        operator_name += strlen(wrapper);
    span.scope =
        host_spans_scope(&kineto->spans, operator_name, strstr(frames, "): ") ? frames : "", "");
    *ARRAY_PUSH(&kineto->spans.all) = span;
}

/*
 * One with no file is a marker, or a built-in. Most of those only wrap a frame or an operator that
 * says more, and have each object's address in their names.
 */
static void add_python_span(struct kineto *kineto, struct host_span span, const char *name)
{
    if (strstr(name, "): ")) {
        add_span(kineto, span, "", name);
        return;
    }
    name = strcmp(name, "<built-in function sleep>") == 0     ? "sleep"
           : strcmp(name, "<built-in function collect>") == 0 ? SPAN_COLLECTION
                                                              : name;
    if (!name[0] || name[0] == '<' || starts_with(name, "nn.Module: "))
        return;
    span.scope = host_spans_scope(&kineto->spans, name, "", "python");
    *ARRAY_PUSH(&kineto->spans.all) = span;
}

static void add_host_span(struct kineto *kineto)
{
    const struct kineto_event *event = &kineto->event;
    const char *name = text_string(&event->name);
    struct host_span span = {event->numbers.start, event->numbers.start + event->numbers.duration,
                             event_thread(kineto), 0};
    /* Until late 2022 an annotation was an operator, told only by lacking a namespace. */
    bool annotation = event->category == KINETO_ANNOTATION ||
                      (event->category == KINETO_OPERATOR && strchr(name, '#')) ||
                      (event->category == KINETO_OLD_OPERATOR && !strstr(name, "::") &&
                       !strstr(name, "Backward"));
    /* A loader with workers marks its wait for them, which is all that many traces show of it. */
    if (annotation && (strstr(name, "#_MultiProcessingDataLoaderIter.") ||
                       kineto_add_host_collective(kineto->trace, event, span.thread)))
        add_span(kineto, span, name, "");
    if (annotation)
        *ARRAY_PUSH(&kineto->trace->ranges) =
            (struct range){span.start, span.end, span.thread, event_name(kineto), 0};
    else if (event->category == KINETO_PYTHON)
        add_python_span(kineto, span, name);
    else if (name[0] || strstr(text_string(&event->call_stack), "): "))
        add_span(kineto, span, name, text_string(&event->call_stack));
}

static void add_overhead(struct kineto *kineto)
{
    const struct kineto_numbers *numbers = &kineto->event.numbers;
    struct trace *trace = kineto->trace;
    enum overhead_kind kind = overhead_by_name(text_string(&kineto->event.name));
    *ARRAY_PUSH(&trace->overheads) =
        (struct overhead){numbers->start, numbers->start + numbers->duration,
                          trace_thread(trace, kineto->process, 0), kind};
    if (kind == OVERHEAD_LOADING)
        trace->facts.features |= TRACE_LOADING_RECORDS;
}

static void add_event(struct kineto *kineto)
{
    const struct kineto_event *event = &kineto->event;
    if (event->category == KINETO_IGNORED)
        return;
    kineto->recognised = true;
    choose_process(kineto, text_string(&event->owner));
    kineto->has_fractions |= event->numbers.start % MICROSECOND != 0;
    switch (event->category) {
    case KINETO_KERNEL:
        add_kernel(kineto);
        break;
    case KINETO_COPY:
        add_operation(kineto, copy_type(event), event->numbers.bytes);
        break;
    case KINETO_MEMSET:
        add_operation(kineto, memset_type(event), event->numbers.bytes);
        break;
    case KINETO_CALL:
        add_call(kineto);
        break;
    case KINETO_SYNC:
        add_links(kineto);
        break;
    case KINETO_OVERHEAD:
        add_overhead(kineto);
        break;
    default:
        add_host_span(kineto);
    }
}

static void read_events(struct kineto *kineto)
{
    for (enum json_token token; json_next_item(&kineto->lexer, &token);)
        if (token != JSON_OBJECT)
            json_skip(&kineto->lexer, token);
        else if (kineto_event_read(&kineto->lexer, &kineto->event) &&
                 !kineto_pairs_hold(&kineto->held, &kineto->event))
            add_event(kineto);
}

static void add_pairs(struct kineto *kineto)
{
    event_pairs_join(&kineto->held.pairs);
    for (size_t i = 0; i < kineto->held.halves.count; i++)
        if (kineto_pairs_get(&kineto->held, i, &kineto->event))
            add_event(kineto);
}

static void read_name(struct kineto *kineto, uint32_t *name)
{
    struct json_lexer *lexer = &kineto->lexer;
    enum json_token token = json_value(lexer);
    if (token == JSON_STRING)
        *name = names_intern(&kineto->trace->names, lexer->text, lexer->length);
    json_skip(lexer, token);
}

static void read_device(struct kineto *kineto)
{
    struct json_lexer *lexer = &kineto->lexer;
    struct described_device *device = ARRAY_PUSH(&kineto->devices);
    while (json_next_key(lexer))
        if (json_is(lexer, "id"))
            json_read_integer(lexer, 0, &device->id);
        else if (json_is(lexer, "numSms") || json_is(lexer, "multiProcessorCount"))
            json_read_integer(lexer, 0, &device->multiprocessors);
        else if (json_is(lexer, "computeMajor") || json_is(lexer, "major"))
            json_read_integer(lexer, 0, &device->compute_major);
        else if (json_is(lexer, "name"))
            read_name(kineto, &device->name);
        else
            json_skip(lexer, json_value(lexer));
}

static void read_devices(struct kineto *kineto)
{
    for (enum json_token token; json_next_item(&kineto->lexer, &token);)
        if (token == JSON_OBJECT)
            read_device(kineto);
        else
            json_skip(&kineto->lexer, token);
}

static void read_rank(struct kineto *kineto)
{
    struct json_lexer *lexer = &kineto->lexer;
    while (json_next_key(lexer))
        if (json_is(lexer, "rank"))
            json_read_integer(lexer, 0, &kineto->rank);
        else if (json_is(lexer, "world_size"))
            json_read_integer(lexer, 0, &kineto->job_size);
        else
            json_skip(lexer, json_value(lexer));
}

static void read_members(struct kineto *kineto)
{
    struct json_lexer *lexer = &kineto->lexer;
    bool versioned = false, has_events = false;
    while (json_next_key(lexer)) {
        versioned |= json_is(lexer, "schemaVersion");
        if (json_is(lexer, "traceEvents")) {
            has_events = json_enter(lexer, JSON_ARRAY);
            if (has_events)
                read_events(kineto);
        } else if (json_is(lexer, "deviceProperties") || json_is(lexer, "computeProperties")) {
            if (json_enter(lexer, JSON_ARRAY))
                read_devices(kineto);
        } else if (json_is(lexer, "distributedInfo")) {
            if (json_enter(lexer, JSON_OBJECT))
                read_rank(kineto);
        } else if (json_is(lexer, "host_name")) {
            read_name(kineto, &kineto->host);
        } else {
            json_skip(lexer, json_value(lexer));
        }
    }
    kineto->recognised |= versioned && has_events;
}

/* SGLang's merger writes "[TP01]", or "[TP01-DP00]": ranks are counted in the order of those. */
static int32_t rank_of(const struct kineto *kineto, uint32_t owner)
{
    if (!owner)
        return kineto->rank >= 0 && kineto->rank <= INT32_MAX ? (int32_t)kineto->rank : -1;
    int32_t rank = 0;
    ARRAY_EACH (other, &kineto->owners)
        rank += *other &&
                strverscmp(trace_name(kineto->trace, *other), trace_name(kineto->trace, owner)) < 0;
    return rank;
}

/* Each rank numbers its GPUs by itself, so a merged file's owner stands for a UUID. */
static void describe_devices(struct kineto *kineto)
{
    struct trace *trace = kineto->trace;
    trace->devices.count = 0;
    ARRAY_EACH (stream, &trace->streams) {
        struct device device = {kineto->host, .id = stream->ordinal};
        uint32_t owner = kineto->owners.items[stream->process];
        OWNED char *uuid = format_string("%s %d", trace_name(trace, owner), (int)stream->ordinal);
        device.uuid = owner ? names_add(&trace->names, uuid) : 0;
        ARRAY_EACH (described, &kineto->devices)
            if (described->id == device.id) {
                device.name = described->name;
                device.multiprocessors = (int32_t)described->multiprocessors;
                device.compute_major = (int32_t)described->compute_major;
            }
        stream->device = trace_device(trace, device);
    }
}

static void describe(struct kineto *kineto)
{
    struct trace *trace = kineto->trace;
    if (!kineto->pids.count)
        choose_process(kineto, "");
    for (size_t i = 0; i < kineto->pids.count; i++) {
        uint32_t process = trace_new_process(trace, or_else(kineto->pids.items[i], 0));
        trace->processes.items[process].host = kineto->host;
        trace->processes.items[process].rank = rank_of(kineto, kineto->owners.items[i]);
        trace->processes.items[process].job_size = (int32_t)kineto->job_size;
    }
    kineto_place_collectives(trace);
    describe_devices(kineto);
    resize_kernels(kineto);
    trace->facts.source = names_add(&trace->names, "pytorch");
    trace->facts.features |= TRACE_NO_STATUS;
    trace_note(trace, "how-to-sample",
               "give the profiler with_stack=True and ProfilerActivity.CPU, or use 'gpugap run'");
    if (!kineto->has_fractions && trace->operations.count) {
        trace->facts.resolution = MICROSECOND;
        trace_note(trace, "coarse-times",
                   "this trace has whole microseconds only, so the shares of launch and host in "
                   "gaps of a few microseconds are rough");
    }
}

bool kineto_recognises(const char *head)
{
    static const char *const keys[] = {"\"traceEvents\"",
                                       "\"schemaVersion\"",
                                       "\"deviceProperties\"",
                                       "\"baseTimeNanoseconds\"",
                                       "\"ph\"",
                                       "\"args\"",
                                       NULL};
    return contains_any(head, keys);
}

struct error *kineto_read(struct input *input, struct trace *trace)
{
    CLEANUP(kineto_deinit)
    struct kineto kineto = {.trace = trace, .rank = -1};
    json_lexer_init(&kineto.lexer, input);
    enum json_token first = json_next(&kineto.lexer);
    if (first == JSON_OBJECT)
        read_members(&kineto);
    else if (first == JSON_ARRAY)
        read_events(&kineto);
    add_pairs(&kineto);
    TRY(trace_events_end(&kineto.lexer, kineto.recognised, trace));
    describe(&kineto);
    trace_finish(trace);
    host_spans_apply(&kineto.spans, trace);
    return NULL;
}
