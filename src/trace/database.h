/*
 * Reading an SQLite file that someone else made, as it was committed. Nothing in it can run: views,
 * triggers and virtual tables are not used, so every scan ends. Columns are taken by name.
 */
#ifndef GPUGAP_TRACE_DATABASE_H
#define GPUGAP_TRACE_DATABASE_H

#include <sqlite3.h>

#include "part.h"
#include "snapshot.h"

struct database {
    sqlite3 *handle;
    struct snapshot snapshot;
    struct time_span wanted; /* all, unless a reader narrows it */
};

MUST_CHECK struct error *database_open(const char *path, struct database *database);
/* Another connection to the same state, for another thread. */
MUST_CHECK struct error *database_open_again(const struct database *first, struct database *second);
void database_close(struct database *database);

bool database_has_table(const struct database *database, const char *table);
bool database_has_column(const struct database *database, const char *table, const char *column);

/* The first column of a query's first row, or 0. Takes SQLite's own formats, such as %Q. */
int64_t database_number(const struct database *database, const char *format, ...);

/*
 * Sets `wanted`. Its end is lifted if the table's last rows start before that, which spares a
 * reader the search for more.
 */
void database_want(struct database *database, struct time_span time, const char *table,
                   const char *start_column);

/* Why its last statement failed. */
MUST_CHECK struct error *database_failure(const struct database *database);

#endif
