/* xplane.pb, through protobuf-c. */
#include "xla.h"

/* Its first field is a plane, whose name comes first or after its number. */
bool xplane_recognises(const char *head, size_t size)
{
    enum { PLANE_TAG = 0x0a, NAME_TAG = 0x12, LATEST_NAME = 18 };
    static const char *const names[] = {"/host:", "/device:", "Task Environment", NULL};
    for (size_t at = 2; head[0] == PLANE_TAG && at < LATEST_NAME && at + 2 < size; at++)
        if (head[at] == NAME_TAG && starts_with_any(head + at + 2, names))
            return true;
    return false;
}

#ifndef HAVE_PROTOBUF

bool xplane_is_readable(void)
{
    return false;
}

struct error *xplane_read(struct input *input, struct trace *trace)
{
    (void)input, (void)trace;
    return error_create("this gpugap was built without protobuf-c; give it the trace.json.gz that "
                        "lies beside this file, or install protobuf-c and build it again");
}

#else

#include "src/base/pages.h"
#include "xla_profile.h"
#include "xplane.pb-c.h"

/* Protocol buffers allow no more. */
#define MOST_BYTES INT32_MAX
#define LEAST_LIMIT (INT64_C(256) << 20)

bool xplane_is_readable(void)
{
    return true;
}

static void message_destroy(void *pointer)
{
    protobuf_c_message_free_unpacked(*(ProtobufCMessage **)pointer, NULL);
}

#define MESSAGE CLEANUP(message_destroy)

struct stat_kind {
    int64_t id;
    const char *name;
    enum xla_stat stat;
};

struct event_kind {
    int64_t id;
    struct xla_event common; /* its name, and the stats that all its events have */
};

struct kinds {
    TABLE(struct stat_kind) stats;
    TABLE(struct event_kind) events;
};

static void kinds_deinit(struct kinds *kinds)
{
    table_deinit(&kinds->stats);
    table_deinit(&kinds->events);
}

static struct stat_kind stat_kind_of(const struct kinds *kinds, int64_t id)
{
    uint32_t row = TABLE_FIND(&kinds->stats, &id);
    return row != NONE ? kinds->stats.items[row] : (struct stat_kind){id, ""};
}

static const char *text_of(const struct kinds *kinds, const Xplane__Stat *stat)
{
    return stat->text_kind ? stat_kind_of(kinds, stat->text_kind).name : stat->text;
}

static int64_t number_of(const Xplane__Stat *stat)
{
    return stat->signed_value | (int64_t)stat->unsigned_value;
}

static void note_stats(const struct kinds *kinds, Xplane__Stat *const *stats, size_t count,
                       struct xla_event *event)
{
    for (size_t i = 0; i < count; i++)
        xla_event_note(event, stat_kind_of(kinds, stats[i]->kind).stat, text_of(kinds, stats[i]),
                       number_of(stats[i]));
}

static void list_kinds(const Xplane__Plane *plane, struct names *names, struct kinds *kinds)
{
    for (size_t i = 0; i < plane->n_stat_kinds; i++) {
        const Xplane__StatEntry *entry = plane->stat_kinds[i];
        const char *name = entry->kind ? entry->kind->name : "";
        *TABLE_ROW(&kinds->stats, &entry->id) =
            (struct stat_kind){entry->id, name, xla_stat_named(name, strlen(name))};
    }
    for (size_t i = 0; i < plane->n_event_kinds && plane->n_lines; i++) {
        const Xplane__EventEntry *entry = plane->event_kinds[i];
        if (!entry->kind)
            continue;
        struct xla_event common = {
            .name = names_intern(names, entry->kind->name, strnlen(entry->kind->name, NAME_LIMIT))};
        note_stats(kinds, entry->kind->stats, entry->kind->n_stats, &common);
        TABLE_ROW(&kinds->events, &entry->id)->common = common;
    }
}

static void describe_plane(const Xplane__Plane *plane, const struct kinds *kinds,
                           struct xla_plane *row, struct xla_profile *profile)
{
    row->name = names_add(&profile->names, plane->name);
    for (size_t i = 0; i < plane->n_stats; i++) {
        const Xplane__Stat *stat = plane->stats[i];
        const char *name = stat_kind_of(kinds, stat->kind).name;
        if (strcmp(name, "gpu_device_name") == 0)
            row->gpu_name = names_add(&profile->names, text_of(kinds, stat));
        else if (strcmp(name, "core_count") == 0)
            row->multiprocessors = number_of(stat);
        else if (strcmp(name, "compute_cap_major") == 0)
            row->compute_major = number_of(stat);
        else if (strcmp(name, "process_id") == 0)
            profile->pid = number_of(stat);
    }
}

static bool add_line(const Xplane__Line *line, const struct kinds *kinds, int64_t plane,
                     struct xla_profile *profile)
{
    enum { PICOSECONDS = 1000 };
    uint32_t row = xla_profile_line(profile, plane, line->id);
    profile->lines.items[row].name = names_add(&profile->names, line->name);
    for (size_t i = 0; i < line->n_events; i++) {
        MESSAGE Xplane__Event *event =
            xplane__event__unpack(NULL, line->events[i].len, line->events[i].data);
        if (!event)
            return false;
        uint32_t kind = TABLE_FIND(&kinds->events, &event->kind);
        struct xla_event *added = ARRAY_PUSH(&profile->events);
        if (kind != NONE)
            *added = kinds->events.items[kind].common;
        added->line = row;
        added->start = line->start_ns + event->offset_ps / PICOSECONDS;
        added->end = added->start + event->duration_ps / PICOSECONDS;
        note_stats(kinds, event->stats, event->n_stats, added);
    }
    return true;
}

static bool add_plane(ProtobufCBinaryData bytes, int64_t id, struct xla_profile *profile)
{
    MESSAGE Xplane__Plane *plane = xplane__plane__unpack(NULL, bytes.len, bytes.data);
    if (!plane)
        return false;
    CLEANUP(kinds_deinit) struct kinds kinds = {0};
    list_kinds(plane, &profile->names, &kinds);
    describe_plane(plane, &kinds, TABLE_ROW(&profile->planes, &id), profile);
    for (size_t i = 0; i < plane->n_lines; i++)
        if (!add_line(plane->lines[i], &kinds, id, profile))
            return false;
    return true;
}

/* The library unpacks a whole message at once, and in memory of its own. */
static struct error *check_size(int64_t size)
{
    if (size > MOST_BYTES)
        return error_create("it is over 2 GiB, which no xplane.pb can be; profile fewer steps");
    if (size > LEAST_LIMIT && (size_t)size > pages_current_limit() / 2)
        return error_create("an xplane.pb is read whole, and this one is over half of "
                            "GPUGAP_MEMORY; set GPUGAP_MEMORY=4GiB, or profile fewer steps");
    return NULL;
}

static struct error *unpack_space(struct input *input, Xplane__Space **space)
{
    TEXT(bytes);
    char buffer[64 << 10];
    for (size_t count = 1; count > 0; text_append(&bytes, buffer, count)) {
        TRY(check_size(max64(input->size, (int64_t)bytes.length)));
        TRY(input_read(input, buffer, sizeof buffer, &count));
    }
    *space = input->cut_off
                 ? NULL
                 : xplane__space__unpack(NULL, bytes.length, (const uint8_t *)bytes.data);
    return NULL;
}

/* The wording is that of XLA's cupti_collector.cc. */
static void add_notes(const Xplane__Space *space, struct trace *trace)
{
    for (size_t i = 0; i < space->n_errors; i++)
        trace_note(trace, "profiler-error", "the profiler reported: %s", space->errors[i]);
    for (size_t i = 0; i < space->n_warnings; i++)
        if (strstr(space->warnings[i], "GPU events dropped")) {
            trace->facts.complete = false;
            trace_note(trace, "incomplete",
                       "the profiler dropped GPU events, and missing work looks like idle time; "
                       "profile fewer steps");
        }
}

struct error *xplane_read(struct input *input, struct trace *trace)
{
    MESSAGE Xplane__Space *space = NULL;
    CLEANUP(xla_profile_deinit) struct xla_profile profile = {0};
    TRY(unpack_space(input, &space));
    bool is_whole = space != NULL;
    for (size_t i = 0; is_whole && i < space->n_planes; i++)
        is_whole = add_plane(space->planes[i], (int64_t)i, &profile);
    if (!is_whole)
        return error_create("this xplane.pb is cut off or corrupt; copy it again, or give gpugap "
                            "the trace.json.gz that lies beside it");
    profile.host = space->n_hosts ? names_add(&profile.names, space->hosts[0]) : 0;
    add_notes(space, trace);
    xla_profile_convert(&profile, trace);
    return NULL;
}

#endif
