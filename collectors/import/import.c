#include "import.h"

#include "collectors/import/kineto/kineto.h"
#include "collectors/import/nsys/nsys.h"
#include "collectors/import/nsys/nsys_tool.h"
#include "collectors/import/nvprof/nvprof.h"
#include "collectors/import/spool/spool_exit.h"
#include "collectors/import/spool/spool_progress.h"
#include "collectors/import/symbols/source_blocks.h"
#include "collectors/import/xla/xla.h"
#include "packing.h"
#include "refusals.h"
#include "src/base/files.h"
#include "src/base/progress.h"
#include "src/base/units.h"
#include "src/trace/store.h"

#define FIRST_MARGIN SECOND
#define LARGEST_MARGIN (100 * SECOND)
enum { MARGIN_GROWTH = 8 };

/* What a reader is given. */
struct import {
    struct input *input;
    const char *path;
    struct import_options options;
};

/*
 * A format is told by a file's first bytes or, if it is an SQLite database, by its tables. A reader
 * fills a new trace; unless it `finishes` that too, trace_finish follows.
 */
struct format {
    const char *name;
    bool (*starts)(const char *head, size_t size);
    bool (*is_trace)(const char *head); /* where other files start the same way */
    struct error *(*read)(const struct import *import, struct trace *trace);
    bool needs_file; /* it cannot come through a pipe or gzip */
    bool finishes;
    bool (*has_tables)(const struct database *database);
    struct error *(*read_tables)(struct database *database, struct trace *trace);
    /* Instead of that, where events can be read by their time from the origin. */
    struct error *(*read_part)(struct database *database, struct time_span part,
                               struct trace *trace);
};

static struct error *read_database(const struct import *import, struct trace *trace);

static bool starts_as_database(const char *head, size_t size)
{
    (void)size;
    return strcmp(head, "SQLite format 3") == 0;
}

static bool starts_as_json(const char *head, size_t size)
{
    size_t blank = strspn(head, " \t\r\n");
    bool all_blank = blank == size && size >= INPUT_HEAD_SIZE / 4;
    return head[blank] == '{' || head[blank] == '[' || all_blank;
}

static bool starts_as_xla_json(const char *head, size_t size)
{
    return starts_as_json(head, size) && xla_json_recognises(head);
}

/* Where a recording from before there were extents ended at a limit, its samples show when. */
static void infer_extents(struct trace *trace)
{
    if (trace->extents.count || !trace->samples.count || !trace_find_note(trace, "limited"))
        return;
    OWNED struct extent *by_process = allocate(trace->processes.count, sizeof *by_process);
    ARRAY_EACH (sample, &trace->samples) {
        struct extent *extent = &by_process[trace->threads.items[sample->thread].process];
        if (sample->end > extent->end)
            *extent = (struct extent){TIME_LIMIT, sample->end, sample->thread, EXTENT_RECORDED};
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        if (by_process[process].end)
            *ARRAY_PUSH(&trace->extents) = by_process[process];
}

static struct error *read_store(struct database *database, struct time_span part,
                                struct trace *trace)
{
    TRY(store_read(database, &part, trace));
    infer_extents(trace);
    return NULL;
}

static struct error *read_kineto(const struct import *import, struct trace *trace)
{
    return kineto_read(import->input, trace);
}

static struct error *read_xplane(const struct import *import, struct trace *trace)
{
    return xplane_read(import->input, trace);
}

static struct error *read_xla_json(const struct import *import, struct trace *trace)
{
    return xla_json_read(import->input, trace);
}

static struct error *read_nsys_report(const struct import *import, struct trace *trace)
{
    OWNED char *nsys = nsys_tool_find(import->options.nsys);
    if (!nsys)
        return error_create(
            "only nsys can read this report, and none was found; pass --nsys PATH, or run 'nsys "
            "export --type sqlite %s' where there is one and give gpugap the result",
            import->path);
    CLEANUP(scratch_folder_destroy) char *folder = NULL;
    OWNED char *exported = NULL;
    TRY(scratch_folder_create(&folder));
    progress_update(0, 0);
    TRY(nsys_tool_export(nsys, import->path, folder, &exported));
    return read_database(&(struct import){.path = exported, import->options}, trace);
}

static struct error *feed_spool(struct input *input, struct symbolizer *symbolizer,
                                struct trace *trace)
{
    CLEANUP(spool_reader_finish) struct spool_reader reader;
    spool_reader_init(&reader, trace, symbolizer);
    char buffer[64 << 10];
    for (size_t count = 1; count > 0;) {
        TRY(input_read(input, buffer, sizeof buffer, &count));
        TRY(spool_reader_feed(&reader, buffer, count));
    }
    spool_reader_keep_if_silent(&reader);
    return NULL;
}

static struct error *read_spool(const struct import *import, struct trace *trace)
{
    CLEANUP(symbolizer_deinit) struct symbolizer symbolizer = {0};
    TRY(feed_spool(import->input, &symbolizer, trace));
    source_blocks_add(&symbolizer, trace);
    OWNED char *folder =
        format_string("%.*s.", (int)(base_name(import->path) - import->path), import->path);
    spool_exit_read(folder, trace);
    infer_extents(trace);
    return NULL;
}

static const struct format formats[] = {
    {"sqlite", starts_as_database, .read = read_database, .needs_file = true, .finishes = true},
    {"gpugap", .has_tables = store_recognises, .read_part = read_store},
    {"nsys", .has_tables = nsys_recognises, .read_part = nsys_read},
    {"nvprof", .has_tables = nvprof_recognises, .read_tables = nvprof_read},
    {"nsys-rep", nsys_tool_recognises, .read = read_nsys_report, .needs_file = true,
     .finishes = true},
    {"spool", spool_recognises, .read = read_spool},
    {"xplane", xplane_recognises, .read = read_xplane, .finishes = true},
    {"xla-json", starts_as_xla_json, kineto_recognises, read_xla_json, .finishes = true},
    {"pytorch", starts_as_json, kineto_recognises, read_kineto, .finishes = true},
};

static const struct format *find_by_tables(const struct database *database)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (format->has_tables && format->has_tables(database))
            return format;
    return NULL;
}

bool import_recognises_tables(const struct database *database)
{
    return find_by_tables(database) != NULL;
}

static int64_t beyond(int64_t edge, int64_t margin, int sign)
{
    return margin > LARGEST_MARGIN || edge == INT64_MIN || edge == INT64_MAX
               ? (sign < 0 ? INT64_MIN : INT64_MAX)
               : min64(edge, TIME_LIMIT) + sign * margin;
}

/* A window is read with margins, which grow until it can be judged as in the whole trace. */
static struct error *read_window(const struct format *format, struct database *database,
                                 struct time_span window, struct trace *trace)
{
    for (int64_t lead = FIRST_MARGIN, tail = FIRST_MARGIN;;) {
        struct time_span part = {beyond(window.start, lead, -1), beyond(window.end, tail, 1)};
        part.start = part.start > 0 ? part.start : INT64_MIN;
        TRY(format->read_part(database, part, trace));
        trace_finish(trace);
        struct time_span judged = time_span_from(trace->facts.origin, window);
        bool has_lead = part.start == INT64_MIN || part_has_lead(trace, judged),
             has_tail = database->wanted.end == INT64_MAX || part_has_tail(trace, judged);
        if (has_lead && has_tail)
            return NULL;
        lead *= has_lead ? 1 : MARGIN_GROWTH;
        tail *= has_tail ? 1 : MARGIN_GROWTH;
        trace_deinit(trace);
        trace_init(trace);
    }
}

static struct error *read_tables(const struct import *import, struct database *database,
                                 struct trace *trace)
{
    TRY(database_open(import->path, database));
    const struct format *format = find_by_tables(database);
    const struct refusal *refusal = format ? NULL : refusal_of_database(database);
    if (!format)
        return refusal
                   ? refusal_explain(refusal)
                   : error_create(
                         "it is an SQLite database, but not a trace from gpugap, nsys or nvprof");
    if (format->read_part)
        return read_window(format, database, import->options.window, trace);
    TRY(format->read_tables(database, trace));
    trace_finish(trace);
    return NULL;
}

/* A database that changed under its reader may well have looked corrupt. */
static struct error *read_database(const struct import *import, struct trace *trace)
{
    CLEANUP(database_close) struct database database = {0};
    struct error *error = read_tables(import, &database, trace);
    struct error *change = database.handle ? snapshot_verify(&database.snapshot) : NULL;
    if (!change)
        return error;
    error_destroy(error);
    return change;
}

static const struct format *find_format(const struct input *input)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (format->starts && format->starts(text_string(&input->pending), input->pending.length))
            return format;
    return NULL;
}

const char *import_format(const struct input *input)
{
    const struct format *format = find_format(input);
    return format ? format->name : "";
}

bool import_recognises(const struct input *input)
{
    const struct format *format = find_format(input);
    return format && (!format->is_trace || format->is_trace(text_string(&input->pending)));
}

static struct error *unknown_format(const struct input *input, const char *path)
{
    const char *head = text_string(&input->pending);
    if (strspn(head, " \t\r\n") == input->pending.length)
        return error_create(input->cut_off
                                ? "its gzip data is cut off at the start; copy the file again"
                                : "the file is empty; record or copy it again");
    if (starts_with(head, "version https://git-lfs"))
        return error_create("it is a Git LFS pointer, not the trace; run 'git lfs pull'");
    const struct packing *packing = packing_of(input);
    if (packing)
        return error_create("it is %s, which gpugap does not read; unpack it with '%s %s'",
                            packing->what, packing->command, path);
    return error_create(
        "it is not a trace that gpugap reads: those are its own, nsys reports and "
        "SQLite exports, the profiles of PyTorch, JAX and TensorFlow, and nvprof databases");
}

struct error *import_input(struct input *input, const char *path, struct import_options options,
                           struct trace *trace)
{
    const struct format *format = find_format(input);
    const struct refusal *refusal = refusal_of(input);
    if (refusal)
        return refusal_explain(refusal);
    if (!format)
        return unknown_format(input, path);
    if (format->needs_file && input_is_gzipped(input))
        return error_create("it is a gzipped database or report; run gunzip on it first");
    if (format->needs_file && input->size == 0)
        return error_create("a database or nsys report cannot be read from a pipe; give its path");
    TRY(format->read(&(struct import){input, path, options}, trace));
    if (!format->finishes)
        trace_finish(trace);
    return NULL;
}

struct error *import_spool_folder(const char *path, struct trace *trace)
{
    CLEANUP(spool_folder_finish) struct spool_folder folder;
    spool_folder_init(&folder, trace, NULL);
    TRY(spool_folder_survey(&folder, path));
    if (!folder.spools.count)
        return error_create("it holds no spool that can be read, as when a recording is killed or "
                            "has only begun; record it again, or remove it");
    TRY(spool_progress_resume(&folder, path));
    bool has_more = folder.spools.count;
    TRY(spool_folder_read(&folder, INT64_MAX));
    spool_folder_finish(&folder);
    if (has_more)
        spool_exit_read(path, trace);
    infer_extents(trace);
    trace_finish(trace);
    return NULL;
}
