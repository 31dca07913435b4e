#include "xla_profile.h"

#include "collectors/import/cupti_codes.h"
#include "src/base/sort.h"
#include "xla_host.h"

void xla_profile_deinit(struct xla_profile *profile)
{
    names_deinit(&profile->names);
    table_deinit(&profile->planes);
    table_deinit(&profile->lines);
    array_deinit(&profile->events);
}

uint32_t xla_profile_line(struct xla_profile *profile, int64_t plane, int64_t id)
{
    const int64_t key[] = {plane, id};
    TABLE_INTERN(&profile->planes, &plane);
    return TABLE_INTERN(&profile->lines, &key);
}

struct conversion {
    const struct xla_profile *profile;
    struct trace *trace;
    struct host_spans spans;
    struct xla_host host;
    bool *is_kernel; /* by the profile's names */
};

static const char *name_of(const struct xla_profile *profile, uint32_t name)
{
    return names_get(&profile->names, name);
}

static uint32_t keep(const struct conversion *conversion, uint32_t name)
{
    return names_add(&conversion->trace->names, name_of(conversion->profile, name));
}

static const struct xla_plane *plane_of(const struct xla_profile *profile, uint32_t line)
{
    return &profile->planes.items[TABLE_FIND(&profile->planes, &profile->lines.items[line].plane)];
}

/* The number after `mark`, or -1. */
static int64_t number_after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? max64(-1, strtoll(found + strlen(mark), NULL, 10)) : -1;
}

static bool is_on_host(const struct xla_profile *profile, uint32_t line)
{
    return is_among(name_of(profile, plane_of(profile, line)->name), "*/host:CPU*|*/host:CUPTI*");
}

static enum direction direction_of(const char *name, const struct xla_event *event)
{
    enum direction named = direction_by_name(name);
    if (named)
        return named;
    const unsigned on_host = 1 << MEMORY_PAGEABLE | 1 << MEMORY_PINNED;
    return on_host >> event->source & on_host >> event->destination & 1 ? COPY_ON_HOST
                                                                        : COPY_UNKNOWN;
}

/* False if the event is no work, as the record of an allocation is not. */
static bool find_type(struct conversion *conversion, const struct xla_event *event,
                      struct operation_type *type)
{
    const char *name = name_of(conversion->profile, event->name);
    if (event->kind == XLA_KERNEL) {
        conversion->is_kernel[event->name] = true;
        *type = (struct operation_type){
            .kind = OP_KERNEL, .name = keep(conversion, event->name), .block = event->block};
    } else if (event->kind == XLA_COPY) {
        *type = (struct operation_type){
            0, -1, OP_COPY, (uint8_t)direction_of(name, event), event->source, event->destination};
    } else if (event->kind == XLA_MEMSET) {
        *type = (struct operation_type){.kind = OP_MEMSET, .destination = event->destination};
    } else {
        *type = (struct operation_type){.kind = OP_GRAPH};
        return starts_with(name, "CudaGraph");
    }
    return true;
}

/* A GPU's other lines, such as "XLA Ops" and "Steps", only sum up its streams. */
static void add_stream(struct conversion *conversion, const struct xla_event *first,
                       const struct xla_event *end)
{
    const struct xla_profile *profile = conversion->profile;
    struct trace *trace = conversion->trace;
    const struct xla_plane *plane = plane_of(profile, first->line);
    const struct xla_line *line = &profile->lines.items[first->line];
    int64_t gpu = number_after(name_of(profile, plane->name), "/device:GPU:"),
            id = number_after(name_of(profile, line->name), "Stream #");
    if (gpu < 0 || (id < 0 && strcmp(name_of(profile, line->name), "CUPTI overhead") != 0))
        return;
    uint32_t stream = NONE;
    for (const struct xla_event *event = first; event < end; event++) {
        struct operation_type type;
        if (!find_type(conversion, event, &type))
            continue;
        if (stream == NONE) {
            stream = trace_stream(trace, 0, gpu, id < 0 ? line->id : id);
            struct device *device = &trace->devices.items[trace->streams.items[stream].device];
            device->name = keep(conversion, plane->gpu_name);
            device->multiprocessors = (int32_t)plane->multiprocessors;
            device->compute_major = (int32_t)plane->compute_major;
        }
        *ARRAY_PUSH(&trace->operations) = (struct operation){
            event->start,       event->end, type.kind == OP_GRAPH ? 0 : event->amount,
            event->correlation, stream,     trace_type(trace, type)};
    }
}

/* A launch bears its kernel's name and a copy its direction; other calls have their own names. */
static uint16_t api_of(const struct conversion *conversion, const struct xla_event *event)
{
    static const char *const copies[DIRECTION_COUNT] = {"", "HtoD", "DtoH", "DtoD", "", "Peer"};
    const char *name = name_of(conversion->profile, event->name),
               *form = event->is_synchronous ? "" : "Async";
    TEXT(api);
    if (event->kind == XLA_COPY)
        text_format(&api, "cuMemcpy%s%s", copies[direction_of(name, event)], form);
    else if (event->kind == XLA_MEMSET)
        text_format(&api, "cuMemsetD32%s", form);
    else if (!conversion->is_kernel[event->name] && is_among(name, "cu[A-Z]*|cuda[A-Z]*|hip[A-Z]*"))
        text_append(&api, name, strcspn(name, " "));
    else
        text_add(&api, "cuLaunchKernel");
    return trace_api(conversion->trace, api.data);
}

static void add_thread(struct conversion *conversion, const struct xla_event *first,
                       const struct xla_event *end, int64_t tid)
{
    struct trace *trace = conversion->trace;
    /* The calls that begin and end a capture are left out, so launches in one would seem lost. */
    static const char *const captures[] = {"command_buffer::initialize", "command_buffer::update",
                                           NULL};
    uint32_t thread = trace_thread(trace, 0, tid);
    int64_t captures_until = INT64_MIN;
    for (const struct xla_event *event = first; event < end; event++)
        if (starts_with_any(name_of(conversion->profile, event->name), captures))
            captures_until = event->end;
        else if (event->correlation && event->start >= captures_until)
            *ARRAY_PUSH(&trace->calls) = (struct call){event->start, event->end, event->correlation,
                                                       thread, .api = api_of(conversion, event)};
    xla_host_add_thread(&conversion->host, first, end, thread);
}

COMPARE(outer_events_first, struct xla_event)
{
    ORDER_BY(a->line, b->line);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    return 0;
}

static const struct xla_event *end_of_line(const struct xla_profile *profile,
                                           const struct xla_event *event)
{
    uint32_t line = event->line;
    while (event < profile->events.items + profile->events.count && event->line == line)
        event++;
    return event;
}

#define EACH_LINE(first, end, profile)                                         \
    for (const struct xla_event *first = (profile)->events.items, *end;        \
         first && first < (profile)->events.items + (profile)->events.count && \
         (end = end_of_line(profile, first));                                  \
         first = end)

/* Thread ids are hashes, so the main thread is taken to be the one that drives the framework. */
static uint32_t find_main_line(const struct conversion *conversion)
{
    uint32_t found = NONE;
    int64_t most = 0;
    EACH_LINE (first, end, conversion->profile) {
        int64_t score = is_on_host(conversion->profile, first->line)
                            ? xla_host_drive(&conversion->host, first, end)
                            : 0;
        found = score > most ? first->line : found;
        most = max64(most, score);
    }
    return found;
}

static void add_lines(struct conversion *conversion)
{
    const struct xla_profile *profile = conversion->profile;
    uint32_t main_line = find_main_line(conversion);
    /* The JSON has only these bits of an id, and no pid. */
    int64_t pid = profile->pid || main_line == NONE ? profile->pid
                                                    : (uint32_t)profile->lines.items[main_line].id;
    uint32_t process = trace_new_process(conversion->trace, pid);
    conversion->trace->processes.items[process].host = keep(conversion, profile->host);
    EACH_LINE (first, end, profile)
        add_stream(conversion, first, end);
    ARRAY_EACH (device, &conversion->trace->devices)
        device->host = keep(conversion, profile->host);
    EACH_LINE (first, end, profile)
        if (is_on_host(profile, first->line))
            add_thread(conversion, first, end,
                       first->line == main_line ? pid
                                                : (uint32_t)profile->lines.items[first->line].id);
}

void xla_profile_convert(struct xla_profile *profile, struct trace *trace)
{
    OWNED bool *is_kernel = allocate(names_count(&profile->names), sizeof *is_kernel);
    struct conversion conversion = {profile, trace, .is_kernel = is_kernel};
    ARRAY_SORT(&profile->events, outer_events_first, NULL);
    xla_host_init(&conversion.host, profile, &conversion.spans, trace);
    add_lines(&conversion);
    trace_note(trace, "how-to-sample", "%suse 'gpugap run'",
               conversion.host.is_tensorflows
                   ? ""
                   : "give the profiler python_tracer_level=1 in its options, or ");
    xla_host_deinit(&conversion.host);
    array_deinit(&profile->events);
    trace->facts.source = names_add(&trace->names, "xla");
    trace->facts.features |= TRACE_NO_STATUS | TRACE_FEW_CALLS;
    if (trace->operations.count)
        trace_note(trace, "no-syncs",
                   "this profiler records no syncs, so they show only where the runtime marks a "
                   "wait, and 'gpugap check' cannot count them");
    trace_finish(trace);
    host_spans_apply(&conversion.spans, trace);
    host_spans_deinit(&conversion.spans);
}
