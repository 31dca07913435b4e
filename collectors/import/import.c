#include "import.h"

#include "kineto.h"
#include "nsys.h"
#include "nsys_tool.h"
#include "nvprof.h"
#include "spool_folder.h"
#include "src/base/files.h"
#include "src/base/progress.h"
#include "src/trace/store.h"

enum trace_format import_format(const struct input *input)
{
    const char *head = text_string(&input->pending);
    size_t size = input->pending.length, blank = strspn(head, " \t\r\n");
    if (strcmp(head, "SQLite format 3") == 0)
        return FORMAT_SQLITE;
    if (nsys_tool_recognises(head, size))
        return FORMAT_NSYS_REPORT;
    if (spool_recognises(head, size))
        return FORMAT_SPOOL;
    bool all_blank = blank == size && size >= INPUT_HEAD_SIZE / 4;
    return head[blank] == '{' || head[blank] == '[' || all_blank ? FORMAT_JSON : FORMAT_UNKNOWN;
}

bool import_recognises(const struct input *input)
{
    enum trace_format format = import_format(input);
    return format == FORMAT_JSON ? kineto_recognises(text_string(&input->pending))
                                 : format != FORMAT_UNKNOWN;
}

static struct error *read_database(const char *path, struct trace *trace)
{
    CLEANUP(database_close) struct database database = {0};
    TRY(database_open(path, &database));
    if (store_recognises(&database))
        return store_read(&database, true, trace);
    if (nsys_recognises(&database))
        return nsys_read(&database, trace);
    if (nvprof_recognises(&database))
        return nvprof_read(&database, trace);
    return error_create("it is an SQLite database, but not a trace from gpugap, nsys or nvprof");
}

static struct error *read_nsys_report(const char *path, const char *chosen, struct trace *trace)
{
    OWNED char *nsys = nsys_tool_find(chosen);
    if (!nsys)
        return error_create(
            "only nsys can read this report, and none was found; pass --nsys PATH, or run 'nsys "
            "export --type sqlite %s' where there is one and give gpugap the result",
            path);
    CLEANUP(scratch_folder_destroy) char *folder = NULL;
    OWNED char *exported = NULL;
    TRY(scratch_folder_create(&folder));
    progress_update(0, 0);
    TRY(nsys_tool_export(nsys, path, folder, &exported));
    return read_database(exported, trace);
}

static struct error *read_spool(struct input *input, struct trace *trace)
{
    CLEANUP(symbolizer_deinit) struct symbolizer symbolizer = {0};
    CLEANUP(spool_reader_finish) struct spool_reader reader;
    spool_reader_init(&reader, trace, &symbolizer);
    char buffer[64 << 10];
    for (size_t count = 1; count > 0;) {
        TRY(input_read(input, buffer, sizeof buffer, &count));
        TRY(spool_reader_feed(&reader, buffer, count));
    }
    return NULL;
}

static struct error *unknown_format(const struct input *input)
{
    const char *head = text_string(&input->pending);
    if (strspn(head, " \t\r\n") == input->pending.length)
        return error_create(input->cut_off
                                ? "its gzip data is cut off at the start; copy the file again"
                                : "the file is empty; record or copy it again");
    if (starts_with(head, "version https://git-lfs"))
        return error_create("it is a Git LFS pointer, not the trace; run 'git lfs pull'");
    if (starts_with(head, "PK\3\4") ||
        (input->pending.length > 262 && starts_with(head + 257, "ustar")))
        return error_create(
            "it is an archive; unpack it and give gpugap the trace or folder inside");
    return error_create("it is not a trace that gpugap reads: those are its own, nsys reports and "
                        "SQLite exports, PyTorch profiler JSON and nvprof databases");
}

struct error *import_input(struct input *input, const char *path, const char *nsys,
                           struct trace *trace)
{
    enum trace_format format = import_format(input);
    if (format == FORMAT_UNKNOWN)
        return unknown_format(input);
    if (format == FORMAT_JSON)
        return kineto_read(input, trace);
    if (format == FORMAT_SPOOL)
        TRY(read_spool(input, trace));
    else if (input_is_gzipped(input))
        return error_create("it is a gzipped database or report; run gunzip on it first");
    else if (input->size == 0)
        return error_create("a database or nsys report cannot be read from a pipe; give its path");
    else if (format == FORMAT_SQLITE)
        TRY(read_database(path, trace));
    else
        TRY(read_nsys_report(path, nsys, trace));
    trace_finish(trace);
    return NULL;
}

struct error *import_spool_folder(const char *path, struct trace *trace)
{
    CLEANUP(spool_folder_finish) struct spool_folder folder;
    spool_folder_init(&folder, path, trace);
    int64_t total, unread;
    TRY(spool_folder_survey(&folder, &total, &unread));
    TRY(spool_folder_read(&folder, unread));
    spool_folder_finish(&folder);
    trace_finish(trace);
    return NULL;
}
