#include "stretch.h"

#include "collectors/import/spool/spool_progress.h"
#include "gathering.h"

struct error *stretch_read(const struct paused_jobs *jobs, int64_t from,
                           struct symbolizer *symbolizer, struct trace *trace,
                           struct time_span *covered)
{
    CLEANUP(spool_folder_finish) struct spool_folder folder;
    spool_folder_init(&folder, trace, symbolizer);
    /* A job that has just ended has no folder, and nothing to add. */
    ARRAY_EACH (job, &jobs->list)
        error_destroy(spool_folder_survey(&folder, job->path));
    /* So has a process that has just begun. */
    folder.list.unreadable = NULL;
    TRY(spool_folder_read_since(&folder, from, covered));
    spool_folder_finish(&folder);
    trace_finish(trace);
    return NULL;
}

struct error *stretch_save(struct trace *trace, const char *command, bool keep_arguments,
                           struct trace_path *path)
{
    note_command(trace, command, keep_arguments);
    trace->facts.origin = TIME_LIMIT;
    OWNED char *draft = format_string("%s/" SPOOL_PARTIAL_TRACE, path->spools);
    CLEANUP(store_writer_close) struct store_writer store = {0};
    TRY(store_writer_open(draft, &store));
    TRY(store_writer_commit(&store, trace));
    return trace_path_publish(path, draft);
}
