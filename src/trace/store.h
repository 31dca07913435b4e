/* The SQLite store: a trace as one file that the sqlite3 shell can query. See docs/store.md. */
#ifndef GPUGAP_TRACE_STORE_H
#define GPUGAP_TRACE_STORE_H

#include "database.h"
#include "trace.h"

enum { STORE_MOST_TABLES = 32 };

struct store_writer {
    sqlite3 *handle;
    size_t names_written, written[STORE_MOST_TABLES]; /* rows that others refer to, by table */
    int64_t first_moment; /* of the events so far, as trace_finish would take it for the origin */
};

/* `path` must be empty or not exist. The file is a trace only after store_writer_commit. */
MUST_CHECK struct error *store_writer_open(const char *path, struct store_writer *writer);
void store_writer_close(struct store_writer *writer);

/* Writes the events gathered so far and removes them from the trace, to keep its memory flat. */
MUST_CHECK struct error *store_writer_drain(struct store_writer *writer, struct trace *trace);

/*
 * Drains, and leaves a file that is a trace of all so far, however the writer ends. It holds
 * `progress` until the commit.
 */
MUST_CHECK struct error *store_writer_checkpoint(struct store_writer *writer, struct trace *trace,
                                                 const char *progress);

/* Adds the text of a file's last checkpoint. It has none once it is committed. */
MUST_CHECK struct error *store_read_progress(struct database *database, struct text *progress);

/* Writes all that the trace holds. */
MUST_CHECK struct error *store_writer_commit(struct store_writer *writer,
                                             const struct trace *trace);

bool store_recognises(const struct database *database);

/*
 * Into a new trace, with the events in `part`, which counts from the origin. With NULL it reads
 * only devices, processes and the like.
 */
MUST_CHECK struct error *store_read(struct database *database, const struct time_span *part,
                                    struct trace *trace);

/* When its GPU work begins and ends. False if it has none. */
bool store_extent(const struct database *database, int64_t *start, int64_t *end);

/* For a trace that was written before its program ended. */
MUST_CHECK struct error *store_set_exit(const char *path, int status, int signal);

/* Adds the events of `more`, which refer to no other row, to a finished file. */
MUST_CHECK struct error *store_add_events(const char *path, struct trace *more);

#endif
