/*
 * Reading an SQLite file that someone else made, as it was committed. Nothing in it can run: views,
 * triggers and virtual tables are not used, so every scan ends. Columns are taken by name.
 */
#ifndef GPUGAP_TRACE_DATABASE_H
#define GPUGAP_TRACE_DATABASE_H

#include <sqlite3.h>

#include "snapshot.h"

struct database {
    sqlite3 *handle;
    struct snapshot snapshot;
    struct scan *scan;
};

MUST_CHECK struct error *database_open(const char *path, struct database *database);
void database_close(struct database *database);

bool database_has_table(const struct database *database, const char *table);
bool database_has_column(const struct database *database, const char *table, const char *column);

/* The first column of a query's first row, or 0. Takes SQLite's own formats, such as %Q. */
int64_t database_number(const struct database *database, const char *format, ...);

typedef struct error *row_fn(void *context, sqlite3_value **values);

/*
 * Calls `visit` for each row, with the values of `columns`: names parted by spaces. A name that
 * ends in '?' may be missing, and is then NULL; "a|b" takes the first that exists. A table that
 * does not exist has no rows.
 */
MUST_CHECK struct error *database_scan(struct database *database, const char *table,
                                       const char *columns, row_fn *visit, void *context);

typedef struct error *database_job_fn(struct database *database, void *context);

/* Runs both jobs: at once, on two connections, unless a writer could come between those. */
MUST_CHECK struct error *database_run_both(struct database *database, database_job_fn *first,
                                           database_job_fn *second, void *context);

static inline int64_t value_int(sqlite3_value *value)
{
    return sqlite3_value_int64(value);
}

static inline bool value_is_null(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL;
}

/* NULL reads as "". Fails for a text over NAME_LIMIT. */
MUST_CHECK struct error *value_text(sqlite3_value *value, const char **text);

#endif
