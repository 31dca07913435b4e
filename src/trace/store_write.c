#include <assert.h>
#include <errno.h>

#include "src/base/files.h"
#include "src/base/progress.h"
#include "src/base/text.h"
#include "store.h"
#include "store_index.h"

/* Rows a statement: twice as fast as one, and within SQLite's oldest limit of 999 values. */
enum { BATCH = 64 };

static struct error *failure(const struct store_writer *writer)
{
    int code = sqlite3_errcode(writer->handle), cause = code == SQLITE_FULL ? ENOSPC : 0;
    /* sqlite3_system_errno does not learn of a write that fails in a commit. */
    if (code == SQLITE_IOERR)
        sqlite3_file_control(writer->handle, NULL, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!cause)
        return error_create("cannot write the trace: %s", sqlite3_errmsg(writer->handle));
    return error_create("cannot write the trace: %s; %s", strerror(cause), write_remedy(cause));
}

static struct error *execute(struct store_writer *writer, const char *sql)
{
    return sqlite3_exec(writer->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL
                                                                            : failure(writer);
}

static const char *referent_table(enum referent referent)
{
    for (size_t i = 0; i < schema_table_count; i++)
        if (schema_tables[i].referent == referent)
            return schema_tables[i].name;
    return "name";
}

static void add_definition(struct text *sql, const struct schema_table *table)
{
    text_format(sql, "CREATE TABLE %s (%s", table->name,
                table->referent ? "id INTEGER PRIMARY KEY, " : "");
    for (size_t i = 0; i < schema_column_count(table); i++) {
        const struct column *column = &table->columns[i];
        text_format(sql, "%s%s %s", i ? ", " : "", column->name,
                    column->labels ? "TEXT" : "INTEGER");
        if (column->refers_to)
            text_format(sql, " REFERENCES %s", referent_table(column->refers_to));
    }
    text_add(sql, ");");
}

static struct error *connect_to(const char *path, int flags, struct store_writer *writer)
{
    /* A relative name could be taken for a URI. */
    OWNED char *file = format_string("%s%s", path[0] == '/' ? "" : "./", path);
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    /* The file is ours alone until it is renamed, and some cluster file systems cannot lock. */
    if (sqlite3_open_v2(file, &writer->handle, flags, "unix-none") != SQLITE_OK)
        return failure(writer);
    return execute(writer, "PRAGMA journal_mode = OFF");
}

/* One row on one page changes, which needs no journal. */
struct error *store_set_exit(const char *path, int status, int signal)
{
    CLEANUP(store_writer_close) struct store_writer writer = {0};
    TRY(connect_to(path, 0, &writer));
    OWNED char *sql =
        format_string("UPDATE recording SET exit_status = %d, exit_signal = %d", status, signal);
    return execute(&writer, sql);
}

struct error *store_writer_open(const char *path, struct store_writer *writer)
{
    TRY(connect_to(path, SQLITE_OPEN_CREATE, writer));
    writer->first_moment = TIME_LIMIT;
    TEXT(sql);
    text_add(
        &sql,
        "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT);");
    add_definition(&sql, &schema_facts);
    for (size_t i = 0; i < schema_table_count; i++) {
        add_definition(&sql, &schema_tables[i]);
        if (schema_tables[i].extension)
            add_definition(&sql, schema_tables[i].extension);
    }
    store_index_define(&sql);
    for (const char *const *view = schema_views; *view; view++)
        text_add(&sql, *view);
    return execute(writer, sql.data);
}

void store_writer_close(struct store_writer *writer)
{
    sqlite3_close(writer->handle);
    writer->handle = NULL;
}

static void finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

/* Inserts rows from `*at` on, `batch` a statement, for as long as whole batches are left. */
static struct error *insert_batches(struct store_writer *writer, const struct schema_table *table,
                                    const struct array *rows, size_t batch, size_t *at)
{
    if (rows->count - *at < batch)
        return NULL;
    size_t column_count = schema_column_count(table);
    TEXT(sql);
    text_format(&sql, "INSERT INTO %s VALUES ", table->name);
    for (size_t row = 0; row < batch; row++) {
        text_add(&sql, row ? ",(?" : "(?");
        for (size_t i = table->referent ? 0 : 1; i < column_count; i++)
            text_add(&sql, ",?");
        text_add(&sql, ")");
    }
    CLEANUP(finalize) sqlite3_stmt *insert = NULL;
    if (sqlite3_prepare_v2(writer->handle, sql.data, -1, &insert, NULL) != SQLITE_OK)
        return failure(writer);

    while (rows->count - *at >= batch) {
        int parameter = 1;
        for (size_t end = *at + batch; *at < end; ++*at) {
            const char *row = (const char *)rows->items + *at * table->row_size;
            if (table->referent)
                sqlite3_bind_int64(insert, parameter++, (int64_t)*at);
            for (const struct column *column = table->columns;
                 column < table->columns + column_count; column++) {
                int64_t value = column_get(column, row);
                if (column->labels)
                    sqlite3_bind_text(insert, parameter++, column->labels[value], -1,
                                      SQLITE_STATIC);
                else
                    sqlite3_bind_int64(insert, parameter++, value);
            }
        }
        if (sqlite3_step(insert) != SQLITE_DONE)
            return failure(writer);
        sqlite3_reset(insert);
        if (*at % 262144 == 0)
            progress_update((int64_t)*at, (int64_t)rows->count);
    }
    return NULL;
}

static struct error *insert_rows(struct store_writer *writer, const struct schema_table *table,
                                 const struct array *rows, size_t at)
{
    TRY(insert_batches(writer, table, rows, BATCH, &at));
    TRY(insert_batches(writer, table, rows, 1, &at));
    TEXT(index);
    if (!table->referent)
        store_index_add(&index, table, rows);
    return execute(writer, text_string(&index));
}

static struct error *insert_names(struct store_writer *writer, const struct names *names)
{
    CLEANUP(finalize) sqlite3_stmt *insert = NULL;
    if (sqlite3_prepare_v2(writer->handle, "INSERT INTO name VALUES (?, ?)", -1, &insert, NULL) !=
        SQLITE_OK)
        return failure(writer);
    for (uint32_t name = (uint32_t)writer->names_written; name < names_count(names); name++) {
        sqlite3_bind_int64(insert, 1, name);
        sqlite3_bind_text(insert, 2, names_get(names, name), -1, SQLITE_STATIC);
        if (sqlite3_step(insert) != SQLITE_DONE)
            return failure(writer);
        sqlite3_reset(insert);
    }
    writer->names_written = names_count(names);
    return NULL;
}

struct error *store_writer_drain(struct store_writer *writer, struct trace *trace)
{
    writer->first_moment = min64(writer->first_moment, trace_first_moment(trace));
    for (const struct schema_table *table = schema_tables;
         table < schema_tables + schema_table_count; table++)
        if (!table->intern) {
            struct array *rows = schema_rows(trace, table->array_offset);
            TRY(insert_rows(writer, table, rows, 0));
            rows->count = 0;
        }
    return NULL;
}

struct error *store_add_events(const char *path, struct trace *more)
{
    CLEANUP(store_writer_close) struct store_writer writer = {0};
    TRY(connect_to(path, 0, &writer));
    TRY(execute(&writer, "BEGIN"));
    TRY(store_writer_drain(&writer, more));
    return execute(&writer, "COMMIT");
}

/* A reader goes on learning of processes, devices and streams after it has added them. */
static struct error *update_table(struct store_writer *writer, const struct schema_table *table,
                                  const struct array *rows, size_t written)
{
    if (written && (table->referent == REFERS_TO_PROCESS || table->referent == REFERS_TO_DEVICE ||
                    table->referent == REFERS_TO_STREAM)) {
        OWNED char *sql = format_string("DELETE FROM %s", table->name);
        TRY(execute(writer, sql));
        written = 0;
    }
    return insert_rows(writer, table, rows, written);
}

/* Writes what is not yet in the file, and ends the transaction. */
static struct error *write_rest(struct store_writer *writer, const struct trace *trace)
{
    assert(schema_table_count <= STORE_MOST_TABLES);
    for (size_t i = 0; i < schema_table_count; i++) {
        const struct schema_table *table = &schema_tables[i];
        const struct array *rows = schema_rows(trace, table->array_offset);
        TRY(update_table(writer, table, rows, writer->written[i]));
        if (table->extension)
            TRY(update_table(writer, table->extension, rows, writer->written[i]));
        if (table->spare_offset)
            TRY(insert_rows(writer, table, schema_rows(trace, table->spare_offset), 0));
        writer->written[i] = table->intern ? rows->count : 0;
    }
    struct trace_facts facts = trace->facts;
    if (facts.origin >= TIME_LIMIT)
        facts.origin = min64(writer->first_moment, trace_first_moment(trace));
    TRY(execute(writer, "DELETE FROM recording"));
    TRY(insert_rows(writer, &schema_facts, &(struct array){.items = &facts, .count = 1}, 0));
    TRY(insert_names(writer, &trace->names));
    OWNED char *sql = format_string("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                    STORE_APPLICATION_ID, STORE_VERSION);
    return execute(writer, sql);
}

/* Until the first one, nothing depends on the file, and so it needs no journal. */
struct error *store_writer_checkpoint(struct store_writer *writer, struct trace *trace,
                                      const char *progress)
{
    TRY(store_writer_drain(writer, trace));
    char *sql = sqlite3_mprintf("CREATE TABLE IF NOT EXISTS progress (text TEXT); DELETE FROM "
                                "progress; INSERT INTO progress VALUES (%Q)",
                                progress);
    struct error *error = execute(writer, sql);
    sqlite3_free(sql);
    TRY(error);
    TRY(write_rest(writer, trace));
    return execute(writer, "PRAGMA journal_mode = DELETE; PRAGMA synchronous = NORMAL; BEGIN");
}

struct error *store_writer_commit(struct store_writer *writer, const struct trace *trace)
{
    TRY(execute(writer, "DROP TABLE IF EXISTS progress"));
    return write_rest(writer, trace);
}
