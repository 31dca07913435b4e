#include "database.h"

#include "src/base/names.h"

struct error *database_failure(const struct database *database)
{
    int code = sqlite3_errcode(database->handle);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_create("the database is corrupt or cut off; copy or export it again");
    if (code == SQLITE_TOOBIG)
        return error_create("a name in the database is longer than the limit of 1 MiB");
    return error_create("cannot read the database: %s", sqlite3_errmsg(database->handle));
}

enum { PATIENCE_MS = 5000, RETRY_MS = 10 };

/* A reader that finds a log's index half written may not mend it, and must wait for the writer. */
static int begin_reading(sqlite3 *handle)
{
    for (int waited = 0;; waited += sqlite3_sleep(RETRY_MS)) {
        int code = sqlite3_exec(
            handle, "PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_master", NULL,
            NULL, NULL);
        if (code != SQLITE_READONLY || waited >= PATIENCE_MS)
            return code;
        sqlite3_exec(handle, "ROLLBACK", NULL, NULL, NULL);
    }
}

static struct error *connect_to(const char *uri, struct database *database)
{
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &database->handle, flags, NULL) != SQLITE_OK)
        return database_failure(database);
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_busy_timeout(handle, PATIENCE_MS);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, 16 * NAME_LIMIT);
    return begin_reading(handle) == SQLITE_OK ? NULL : database_failure(database);
}

struct error *database_open(const char *path, struct database *database)
{
    *database = (struct database){.wanted = ALL_TIME};
    TRY(snapshot_take(path, &database->snapshot));
    return connect_to(database->snapshot.uri, database);
}

struct error *database_open_again(const struct database *first, struct database *second)
{
    return connect_to(first->snapshot.uri, second);
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    database->handle = NULL;
    snapshot_deinit(&database->snapshot);
}

int64_t database_number(const struct database *database, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *query = NULL;
    int64_t number = 0;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &query, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        number = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return number;
}

bool database_has_table(const struct database *database, const char *table)
{
    return database_number(database,
                           "SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 "
                           "AND name = %Q COLLATE NOCASE",
                           table);
}

bool database_has_column(const struct database *database, const char *table, const char *column)
{
    return database_number(database,
                           "SELECT 1 FROM pragma_table_info(%Q) WHERE name = %Q COLLATE NOCASE",
                           table, column);
}

void database_want(struct database *database, struct time_span time, const char *table,
                   const char *start_column)
{
    int64_t late = database_number(
        database,
        "SELECT max(start) FROM (SELECT [%s] AS start FROM [%s] ORDER BY rowid DESC LIMIT 1000)",
        start_column, table);
    database->wanted = (struct time_span){time.start, late > time.end ? time.end : INT64_MAX};
}
