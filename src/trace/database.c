#include "database.h"

#include <pthread.h>

#include "src/base/names.h"
#include "src/base/progress.h"
#include "src/base/text.h"

struct scan {
    row_fn *visit;
    void *context;
    struct error *error;
    int64_t rows, expected_rows;
};

/* Rows come through an aggregate function, which is nearly twice as fast as stepping a query. */
static void on_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    struct scan *scan = ((struct database *)sqlite3_user_data(call))->scan;
    scan->error = scan->visit(scan->context, values);
    if (scan->error)
        sqlite3_result_error_code(call, SQLITE_ABORT);
    if (++scan->rows % 65536 == 0)
        progress_update(scan->rows, scan->expected_rows);
}

static void on_last_row(sqlite3_context *call)
{
    (void)call;
}

static struct error *failure(const struct database *database)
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
        return failure(database);
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_busy_timeout(handle, PATIENCE_MS);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, 16 * NAME_LIMIT);
    if (sqlite3_create_function(handle, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, database,
                                NULL, on_row, on_last_row) != SQLITE_OK ||
        begin_reading(handle) != SQLITE_OK)
        return failure(database);
    return NULL;
}

struct error *database_open(const char *path, struct database *database)
{
    *database = (struct database){0};
    TRY(snapshot_take(path, &database->snapshot));
    return connect_to(database->snapshot.uri, database);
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

static struct error *add_column(struct text *sql, const struct database *database,
                                const char *table, char *choices)
{
    char *optional = strchr(choices, '?'), *rest;
    if (optional)
        *optional = '\0';
    for (char *name = strtok_r(choices, "|", &rest); name; name = strtok_r(NULL, "|", &rest))
        if (database_has_column(database, table, name)) {
            text_format(sql, "[%s]", name);
            return NULL;
        }
    text_add(sql, "NULL");
    return optional
               ? NULL
               : error_create("table %s has no column %s; export the trace again", table, choices);
}

struct error *database_scan(struct database *database, const char *table, const char *columns,
                            row_fn *visit, void *context)
{
    if (!database_has_table(database, table))
        return NULL;
    TEXT(sql);
    OWNED char *names = copy_string(columns);
    char *rest;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        text_add(&sql, name == names ? "SELECT visit(" : ",");
        TRY(add_column(&sql, database, table, name));
    }
    text_format(&sql, ") FROM [%s] NOT INDEXED", table);

    struct scan scan = {visit, context,
                        .expected_rows =
                            database_number(database, "SELECT max(rowid) FROM [%s]", table)};
    database->scan = &scan;
    int code = sqlite3_exec(database->handle, sql.data, NULL, NULL, NULL);
    database->scan = NULL;
    return scan.error || code == SQLITE_OK ? scan.error : failure(database);
}

struct side_job {
    const char *uri;
    database_job_fn *run;
    void *context;
};

static void *run_side_job(void *data)
{
    const struct side_job *job = data;
    CLEANUP(database_close) struct database database = {0};
    struct error *error = connect_to(job->uri, &database);
    return error ? error : job->run(&database, job->context);
}

struct error *database_run_both(struct database *database, database_job_fn *first,
                                database_job_fn *second, void *context)
{
    struct side_job job = {database->snapshot.uri, second, context};
    pthread_t thread;
    if (database->snapshot.is_shared || !sqlite3_threadsafe() ||
        pthread_create(&thread, NULL, run_side_job, &job) != 0) {
        TRY(first(database, context));
        return second(database, context);
    }
    struct error *error = first(database, context);
    void *side_error;
    pthread_join(thread, &side_error);
    if (!error)
        return side_error;
    error_destroy(side_error);
    return error;
}

struct error *value_text(sqlite3_value *value, const char **text)
{
    const char *found = (const char *)sqlite3_value_text(value);
    *text = found ? found : "";
    if (sqlite3_value_bytes(value) > NAME_LIMIT)
        return error_create("a name in the database is longer than the limit of 1 MiB");
    return NULL;
}
