#include "scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "src/base/names.h"
#include "src/base/parallel.h"
#include "src/base/progress.h"
#include "src/base/text.h"

/* A thread decodes so much before it needs its turn, which keeps that in its core's cache. */
enum { BATCH_ROWS = 2048, BATCH_TEXT = 4 << 20 };

struct scan {
    struct database *database;
    row_fn *visit;
    void *context;
    struct text sql;
    size_t column_count;
    struct row_spans spans;
    atomic_size_t next_span;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t turn;         /* the span whose rows are due */
    struct error *error; /* the first; only the thread whose turn it is may touch it */
};

/* What one thread has decoded of its span. Until it is handed over, `text` is not yet a pointer. */
struct batch {
    struct scan *scan;
    size_t span, rows;
    struct value *values;
    struct text texts;
};

static void await_turn(struct scan *scan, size_t span)
{
    pthread_mutex_lock(&scan->lock);
    while (scan->turn != span)
        pthread_cond_wait(&scan->turned, &scan->lock);
    pthread_mutex_unlock(&scan->lock);
}

static void pass_turn(struct scan *scan)
{
    pthread_mutex_lock(&scan->lock);
    scan->turn++;
    pthread_mutex_unlock(&scan->lock);
    pthread_cond_broadcast(&scan->turned);
}

static void hand_over(struct batch *batch)
{
    struct scan *scan = batch->scan;
    const char *text = batch->texts.data;
    for (size_t i = 0; batch->texts.length && i < batch->rows * scan->column_count; i++)
        if (batch->values[i].text) {
            batch->values[i].text = text;
            text += batch->values[i].size + 1;
        }
    await_turn(scan, batch->span);
    for (size_t row = 0; row < batch->rows && !scan->error; row++)
        scan->error = scan->visit(scan->context, batch->values + row * scan->column_count);
    batch->rows = 0;
    text_clear(&batch->texts);
}

static struct value decode(sqlite3_value *value, struct text *texts)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return (struct value){.size = -1};
    struct value decoded = {sqlite3_value_int64(value)};
    if (type == SQLITE_INTEGER)
        return decoded;
    const char *bytes =
        type == SQLITE_BLOB ? sqlite3_value_blob(value) : (const void *)sqlite3_value_text(value);
    decoded.text = bytes ? bytes : "";
    decoded.size = bytes ? sqlite3_value_bytes(value) : 0;
    text_append(texts, decoded.text, (size_t)decoded.size);
    text_append(texts, "", 1);
    return decoded;
}

/* Rows come through an aggregate function, which is nearly twice as fast as stepping a query. */
static void on_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct batch *batch = sqlite3_user_data(call);
    if (batch->rows == BATCH_ROWS || batch->texts.length > BATCH_TEXT) {
        hand_over(batch);
        if (batch->scan->error)
            sqlite3_result_error_code(call, SQLITE_ABORT);
    }
    struct value *row = batch->values + batch->rows++ * (size_t)count;
    for (int i = 0; i < count; i++)
        row[i] = decode(values[i], &batch->texts);
}

static void on_last_row(sqlite3_context *call)
{
    (void)call;
}

static void read_span(struct batch *batch, struct database *database, sqlite3_stmt *query)
{
    struct scan *scan = batch->scan;
    sqlite3_bind_int64(query, 1, scan->spans.all.items[batch->span].first);
    sqlite3_bind_int64(query, 2, scan->spans.all.items[batch->span].last);
    bool is_read = query && sqlite3_step(query) == SQLITE_ROW;
    hand_over(batch);
    if (!is_read && !scan->error)
        scan->error = database_failure(database);
    if (scan->error)
        scan->next_span = scan->spans.all.count;
    sqlite3_reset(query);
    pass_turn(scan);
    progress_update((int64_t)batch->span + 1, (int64_t)scan->spans.all.count);
}

/* A thread that gets no connection leaves the work to the others. */
static void read_spans(size_t number, void *context)
{
    struct scan *scan = context;
    CLEANUP(database_close) struct database own = {0};
    struct database *database = number ? &own : scan->database;
    struct error *error = number ? database_open_again(scan->database, &own) : NULL;
    if (error) {
        error_destroy(error);
        return;
    }
    struct batch batch = {
        scan, .values = reallocate(NULL, BATCH_ROWS * scan->column_count, sizeof(struct value))};
    sqlite3_stmt *query = NULL;
    if (sqlite3_create_function(database->handle, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                &batch, NULL, on_row, on_last_row) == SQLITE_OK)
        sqlite3_prepare_v2(database->handle, scan->sql.data, -1, &query, NULL);
    while ((batch.span = scan->next_span++) < scan->spans.all.count)
        read_span(&batch, database, query);
    sqlite3_finalize(query);
    release(batch.values);
    text_deinit(&batch.texts);
}

/* Returns it in brackets, or "NULL". The caller owns the string. */
static struct error *find_column(const struct database *database, const char *table, char *choices,
                                 char **found)
{
    char *optional = strchr(choices, '?'), *rest;
    if (optional)
        *optional = '\0';
    for (char *name = strtok_r(choices, "|", &rest); name; name = strtok_r(NULL, "|", &rest))
        if (database_has_column(database, table, name)) {
            *found = format_string("[%s]", name);
            return NULL;
        }
    *found = copy_string("NULL");
    return optional
               ? NULL
               : error_create("table %s has no column %s; export the trace again", table, choices);
}

static struct error *write_query(struct scan *scan, const char *table, const char *columns,
                                 bool is_timed)
{
    OWNED char *names = copy_string(columns);
    TEXT(start);
    TEXT(end);
    char *rest;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        OWNED char *column = NULL;
        TRY(find_column(scan->database, table, name, &column));
        text_format(&scan->sql, "%s%s", scan->column_count ? "," : "SELECT visit(", column);
        if (scan->column_count == 0 || (scan->column_count == 1 && starts_with(name, "end")))
            text_add(scan->column_count ? &end : &start, column);
        scan->column_count++;
    }
    text_format(&scan->sql, ") FROM [%s] NOT INDEXED WHERE 1", table);
    const char *from = start.data, *until = end.length ? end.data : from;
    struct time_span wanted = scan->database->wanted;
    /* Work that never finished has no times, or impossible ones. */
    if (is_timed)
        text_format(&scan->sql,
                    " AND (%s < %" PRId64 " AND %s > 0 AND %s >= %s OR %s > %" PRId64
                    " AND %s >= %s) IS NOT 1",
                    until, wanted.start, from, until, from, from, wanted.end, until, from);
    return NULL;
}

static void add_spans(struct row_spans *spans, int64_t first, int64_t last)
{
    for (; first <= last; first += BATCH_ROWS)
        *ARRAY_PUSH(&spans->all) = (struct row_span){first, min64(last, first + BATCH_ROWS - 1)};
}

/* A table whose rowids are missing, or far apart, is read in one go. */
static void plan_spans(struct scan *scan, const char *table, const struct row_spans *only)
{
    const struct database *database = scan->database;
    int64_t first = database_number(database, "SELECT min(_rowid_) FROM [%s]", table),
            last = database_number(database, "SELECT max(_rowid_) FROM [%s]", table);
    if (first <= 0 || last / BATCH_ROWS > database_number(database, "PRAGMA page_count") ||
        database_has_column(database, table, "_rowid_")) {
        ARRAY_PUSH(&scan->spans.all);
        return;
    }
    text_add(&scan->sql, " AND _rowid_ BETWEEN ?1 AND ?2");
    if (!only) {
        add_spans(&scan->spans, first, last);
        return;
    }
    ARRAY_EACH (span, &only->all) {
        add_spans(&scan->spans, max64(first, span->first), min64(last, span->last));
        first = max64(first, min64(last, span->last) + 1);
    }
}

static void scan_deinit(struct scan *scan)
{
    text_deinit(&scan->sql);
    array_deinit(&scan->spans.all);
}

static struct error *run_scan(struct database *database, const char *table, const char *columns,
                              bool is_timed, const struct row_spans *only, row_fn *visit,
                              void *context)
{
    enum { SPANS_A_THREAD = 8 };
    if (!database_has_table(database, table))
        return NULL;
    CLEANUP(scan_deinit)
    struct scan scan = {database, visit, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turned = PTHREAD_COND_INITIALIZER};
    TRY(write_query(&scan, table, columns, is_timed));
    plan_spans(&scan, table, only);
    /* A writer could come between two connections. */
    size_t threads = database->snapshot.is_shared || !sqlite3_threadsafe() ? 1 : parallel_width();
    parallel_for(
        (size_t)min64((int64_t)threads, (int64_t)scan.spans.all.count / SPANS_A_THREAD + 1),
        read_spans, &scan);
    return scan.error;
}

struct error *database_scan(struct database *database, const char *table, const char *columns,
                            row_fn *visit, void *context)
{
    return run_scan(database, table, columns, false, NULL, visit, context);
}

struct error *database_scan_events(struct database *database, const char *table,
                                   const char *columns, const struct row_spans *spans,
                                   row_fn *visit, void *context)
{
    return run_scan(database, table, columns, !time_span_is_all(database->wanted), spans, visit,
                    context);
}

struct error *value_text(struct value value, const char **text)
{
    static _Thread_local char digits[24];
    if (!value.text && !value_is_null(value))
        snprintf(digits, sizeof digits, "%" PRId64, value.number);
    *text = value.text ? value.text : value_is_null(value) ? "" : digits;
    return value.size > NAME_LIMIT
               ? error_create("a name in the database is longer than the limit of 1 MiB")
               : NULL;
}
