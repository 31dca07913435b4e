#include "trace.h"

#include <inttypes.h>

#include "src/base/command.h"
#include "src/base/cpp_name.h"
#include "src/base/sort.h"

const char *const operation_kind_names[] = {"kernel", "copy", "memset", "graph"};
const char *const direction_names[] = {"unknown", "HtoD", "DtoH", "DtoD", "HtoH", "peer"};
const char *const memory_names[] = {"unknown", "pageable", "pinned", "device", "managed"};
const char *const activity_names[] = {"unseen",     "running",   "gc",         "gil",
                                      "cpu",        "lock",      "sleep",      "file-read",
                                      "file-write", "peer-read", "peer-write", "blocked"};
const char *const overhead_kind_names[] = {"other", "loading", "tracer", "queue-full"};

const char *const extent_kind_names[EXTENT_KIND_COUNT] = {
    "command", "cuda", "recorded", "captured", "unseen-call", "planned", "block"};

const char *const code_kind_names[CODE_KIND_COUNT] = {"loop", "epoch-loop", "branch", "class"};

void trace_init(struct trace *trace)
{
    *trace = (struct trace){
        .facts = {.exit_status = -1, .complete = true, .origin = TIME_LIMIT, .resolution = 1}};
    trace_frame(trace, (struct frame){0});
    trace_site(trace, (struct site){0});
}

void trace_deinit(struct trace *trace)
{
    names_deinit(&trace->names);
    void *tables[] = {&trace->processes,   &trace->threads,     &trace->streams, &trace->apis,
                      &trace->types,       &trace->sites,       &trace->notes,   &trace->frames,
                      &trace->code_blocks, &trace->source_files};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_deinit(tables[i]);
    void *arrays[] = {&trace->devices,      &trace->operations,     &trace->calls,
                      &trace->ranges,       &trace->overheads,      &trace->links,
                      &trace->losses,       &trace->allocations,    &trace->untimed_operations,
                      &trace->nested_calls, &trace->samples,        &trace->extents,
                      &trace->exchanges,    &trace->worker_samples, &trace->workers,
                      &trace->copy_ends,    &trace->untraced_marks};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_deinit(arrays[i]);
}

static bool has_process(const struct trace *trace, int64_t pid, int64_t instance)
{
    const int64_t key[] = {pid, instance};
    return TABLE_FIND(&trace->processes, &key) != NONE;
}

uint32_t trace_new_process(struct trace *trace, int64_t pid)
{
    int64_t instance = 0;
    SKIP_WHILE(instance, (int64_t)trace->processes.count, has_process(trace, pid, at));
    const int64_t key[] = {pid, instance};
    TABLE_ROW(&trace->processes, &key)->rank = -1;
    return (uint32_t)trace->processes.count - 1;
}

uint32_t trace_process(struct trace *trace, int64_t pid)
{
    const int64_t key[] = {pid, 0};
    uint32_t process = TABLE_FIND(&trace->processes, &key);
    return process != NONE ? process : trace_new_process(trace, pid);
}

uint32_t trace_thread(struct trace *trace, uint32_t process, int64_t tid)
{
    struct thread key = {.tid = tid, .process = process};
    return table_intern(&trace->threads.table, sizeof key, &key,
                        offsetof(struct thread, first_call));
}

uint32_t trace_device(struct trace *trace, struct device device)
{
    ARRAY_EACH (known, &trace->devices)
        if (known->host == device.host && known->uuid == device.uuid &&
            (device.uuid || known->id == device.id))
            return (uint32_t)(known - trace->devices.items);
    *ARRAY_PUSH(&trace->devices) = device;
    return (uint32_t)trace->devices.count - 1;
}

uint32_t trace_stream(struct trace *trace, uint32_t process, int64_t ordinal, int64_t id)
{
    /* Far beyond any machine; it keeps a corrupt file from making a device of every row. */
    enum { ORDINAL_LIMIT = 1024 };
    struct stream key = {process, ordinal >= 0 && ordinal < ORDINAL_LIMIT ? (int32_t)ordinal : -1,
                         (uint32_t)id, 0};
    size_t known = trace->streams.count;
    uint32_t stream =
        table_intern(&trace->streams.table, sizeof key, &key, offsetof(struct stream, device));
    if (stream == known)
        trace->streams.items[stream].device =
            trace_device(trace, (struct device){.id = key.ordinal});
    return stream;
}

uint32_t trace_type(struct trace *trace, struct operation_type type)
{
    if (type.direction != COPY_PEER)
        type.peer = -1;
    return TABLE_INTERN(&trace->types, &type);
}

uint32_t trace_frame(struct trace *trace, struct frame frame)
{
    return TABLE_INTERN(&trace->frames, &frame);
}

uint32_t trace_site(struct trace *trace, struct site site)
{
    return TABLE_INTERN(&trace->sites, &site);
}

uint16_t trace_api(struct trace *trace, const char *name)
{
    uint32_t key = names_intern(&trace->names, name, call_name_length(name));
    uint32_t api = TABLE_FIND(&trace->apis, &key);
    if (api != NONE)
        return (uint16_t)api;
    if (trace->apis.count > UINT16_MAX)
        return UINT16_MAX;
    TABLE_ROW(&trace->apis, &key)->kind = call_classify(name);
    return (uint16_t)(trace->apis.count - 1);
}

uint32_t trace_communicator(struct trace *trace, uint64_t id)
{
    OWNED char *name = id ? format_string("%016" PRIx64, id) : NULL;
    return names_add(&trace->names, name);
}

void trace_note(struct trace *trace, const char *code, const char *format, ...)
{
    TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    struct note note = {names_add(&trace->names, code), names_add(&trace->names, message.data)};
    TABLE_INTERN(&trace->notes, &note);
}

const char *trace_find_note(const struct trace *trace, const char *code)
{
    ARRAY_EACH (note, &trace->notes)
        if (strcmp(trace_name(trace, note->code), code) == 0)
            return trace_name(trace, note->message);
    return NULL;
}

bool trace_is_timed(const struct trace *trace)
{
    ARRAY_EACH (extent, &trace->extents)
        if (extent_is_timed(extent))
            return true;
    return false;
}

void trace_drop_arguments(struct trace *trace)
{
    uint32_t whole = trace->facts.command;
    OWNED char *names = command_without_arguments(trace_name(trace, whole));
    trace->facts.command = names_add(&trace->names, names);
    /* An export holds every name, whether anything refers to it or not. */
    if (strchr(trace_name(trace, whole), ' ') && trace->facts.command != whole)
        names_erase(&trace->names, whole);
    ARRAY_EACH (process, &trace->processes)
        if (command_may_be_title(trace_name(trace, process->program)))
            names_erase(&trace->names, process->program);
}

uint32_t trace_call_begun_by(const struct trace *trace, uint32_t thread, int64_t time)
{
    uint32_t first = trace->threads.items[thread].first_call;
    uint32_t low = first;
    SKIP_WHILE(low, trace->threads.items[thread].end_call, trace->calls.items[at].start <= time);
    return low > first ? low - 1 : NONE;
}

uint32_t trace_sample_from(const struct trace *trace, uint32_t thread, int64_t time)
{
    uint32_t low = trace->threads.items[thread].first_sample;
    SKIP_WHILE(low, trace->threads.items[thread].end_sample, trace->samples.items[at].end < time);
    return low;
}

struct thread_samples trace_samples_of(const struct trace *trace, uint32_t thread)
{
    const struct thread *row = &trace->threads.items[thread];
    const struct sample *inside = trace->samples.items, *outside = trace->worker_samples.items;
    if (row->first_sample < row->end_sample)
        return (struct thread_samples){inside + row->first_sample, inside + row->end_sample, false};
    return (struct thread_samples){outside + row->first_worker_sample,
                                   outside + row->end_worker_sample, true};
}

const struct link *trace_link_of(const struct trace *trace, uint32_t call)
{
    const struct thread *thread = &trace->threads.items[trace->calls.items[call].thread];
    uint32_t low = thread->first_link;
    SKIP_WHILE(low, thread->end_link, trace->links.items[at].call < call);
    return low < thread->end_link && trace->links.items[low].call == call ? &trace->links.items[low]
                                                                          : NULL;
}

const struct copy_ends *trace_copy_ends_of(const struct trace *trace, uint32_t call)
{
    const struct copy_ends *all = trace->copy_ends.items;
    size_t low = 0;
    SKIP_WHILE(low, trace->copy_ends.count, all[at].call < call);
    return low < trace->copy_ends.count && all[low].call == call ? &all[low] : NULL;
}

void operation_type_describe(struct text *out, const struct trace *trace, uint32_t type)
{
    const struct operation_type *found = &trace->types.items[type];
    if (found->name) {
        enum { LONGEST = 200 };
        TEXT(name);
        cpp_name_kernel(&name, trace_name(trace, found->name));
        text_append(out, name.data, utf8_prefix(name.data, LONGEST));
        text_add(out, name.length > LONGEST ? "..." : "");
        return;
    }
    text_add(out, operation_kind_names[found->kind]);
    if (found->kind != OP_COPY)
        return;
    if (found->direction != COPY_UNKNOWN)
        text_format(out, " %s", direction_names[found->direction]);
    enum memory host = found->source != MEMORY_DEVICE ? found->source : found->destination;
    if (host != MEMORY_DEVICE && host != MEMORY_UNKNOWN)
        text_format(out, " (%s)", memory_names[host]);
}
