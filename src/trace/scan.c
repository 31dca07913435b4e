#include "scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "src/base/names.h"
#include "src/base/parallel.h"
#include "src/base/progress.h"
#include "src/base/text.h"

/* Threads decode a span of rows at a time, and so many spans ahead of the one that is due. */
enum { SPAN_ROWS = 1024, SPANS_AHEAD = 4, MOST_TEXT = 4 << 20 };

/* Decoded rows. Until they are handed over, a value's `text` only says that it has one. */
struct batch {
    ARRAY(struct value) values;
    struct text texts;
    bool is_ready;
    struct error *error; /* that came after those rows */
};

struct scan {
    struct database *database;
    row_fn *visit;
    void *context;
    struct text sql;
    size_t column_count;
    struct row_spans spans;
    struct batch *batches; /* by span, as a ring */
    size_t batch_count;
    pthread_mutex_t lock; /* for the rest, and for `is_ready` */
    pthread_cond_t moved;
    size_t next, due; /* the span to decode, and the one to hand over */
    bool is_handing_over;
    struct error *error; /* the first; only the thread that hands over may touch it */
};

struct decoder {
    struct scan *scan;
    struct batch *batch;
};

static void hand_over(struct scan *scan, struct batch *batch)
{
    const char *text = batch->texts.data;
    for (size_t i = 0; batch->texts.length && i < batch->values.count; i++)
        if (batch->values.items[i].text) {
            batch->values.items[i].text = text;
            text += batch->values.items[i].size + 1;
        }
    for (size_t at = 0; at < batch->values.count && !scan->error; at += scan->column_count)
        scan->error = scan->visit(scan->context, batch->values.items + at);
    if (scan->error)
        error_destroy(batch->error);
    else
        scan->error = batch->error;
    batch->error = NULL;
    batch->values.count = 0;
    text_clear(&batch->texts);
}

static void decode(sqlite3_value *value, struct value *decoded, struct text *texts)
{
    int type = sqlite3_value_type(value);
    decoded->number = type == SQLITE_NULL ? 0 : sqlite3_value_int64(value);
    decoded->text = NULL;
    decoded->size = type == SQLITE_NULL ? -1 : 0;
    if (type == SQLITE_INTEGER || type == SQLITE_NULL)
        return;
    const char *bytes =
        type == SQLITE_BLOB ? sqlite3_value_blob(value) : (const void *)sqlite3_value_text(value);
    decoded->text = bytes ? bytes : "";
    decoded->size = bytes ? sqlite3_value_bytes(value) : 0;
    text_append(texts, decoded->text, (size_t)decoded->size);
    text_append(texts, "", 1);
}

/* Rows come through an aggregate function, which is nearly twice as fast as stepping a query. */
static void on_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    const struct decoder *decoder = sqlite3_user_data(call);
    struct scan *scan = decoder->scan;
    struct batch *batch = decoder->batch;
    /* With one thread, a span may be a whole table. */
    if (scan->batch_count == 1 && (batch->values.count >= SPAN_ROWS * scan->column_count ||
                                   batch->texts.length > MOST_TEXT)) {
        hand_over(scan, batch);
        if (scan->error)
            sqlite3_result_error_code(call, SQLITE_ABORT);
    }
    while (batch->values.count + (size_t)count > batch->values.raw.capacity)
        array_grow(&batch->values.raw, sizeof(struct value));
    struct value *row = batch->values.items + batch->values.count;
    batch->values.count += (size_t)count;
    for (int i = 0; i < count; i++)
        decode(values[i], &row[i], &batch->texts);
}

static void on_last_row(sqlite3_context *call)
{
    (void)call;
}

/* With the lock held. Whichever thread finds the next batch ready hands it over. */
static void hand_over_due(struct scan *scan)
{
    for (struct batch *batch; !scan->is_handing_over &&
                              (batch = &scan->batches[scan->due % scan->batch_count])->is_ready;) {
        scan->is_handing_over = true;
        pthread_mutex_unlock(&scan->lock);
        hand_over(scan, batch);
        pthread_mutex_lock(&scan->lock);
        scan->is_handing_over = batch->is_ready = false;
        scan->due++;
        scan->spans.all.count = scan->error ? scan->next : scan->spans.all.count;
        pthread_cond_broadcast(&scan->moved);
    }
}

static void decode_spans(struct decoder *decoder, struct database *database, sqlite3_stmt *query)
{
    struct scan *scan = decoder->scan;
    pthread_mutex_lock(&scan->lock);
    while (scan->next < scan->spans.all.count) {
        if (scan->next - scan->due >= scan->batch_count) {
            pthread_cond_wait(&scan->moved, &scan->lock);
            continue;
        }
        progress_update((int64_t)scan->next + 1, (int64_t)scan->spans.all.count);
        struct row_span span = scan->spans.all.items[scan->next];
        decoder->batch = &scan->batches[scan->next++ % scan->batch_count];
        pthread_mutex_unlock(&scan->lock);
        sqlite3_bind_int64(query, 1, span.first);
        sqlite3_bind_int64(query, 2, span.last);
        if (!query || sqlite3_step(query) != SQLITE_ROW)
            decoder->batch->error = database_failure(database);
        sqlite3_reset(query);
        pthread_mutex_lock(&scan->lock);
        decoder->batch->is_ready = true;
        hand_over_due(scan);
    }
    pthread_mutex_unlock(&scan->lock);
}

/* A thread that gets no connection leaves the work to the others. */
static void run_decoder(size_t number, void *context)
{
    struct scan *scan = context;
    CLEANUP(database_close) struct database own = {0};
    struct database *database = number ? &own : scan->database;
    struct error *error = number ? database_open_again(scan->database, &own) : NULL;
    if (error) {
        error_destroy(error);
        return;
    }
    struct decoder decoder = {scan};
    sqlite3_stmt *query = NULL;
    if (sqlite3_create_function(database->handle, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                &decoder, NULL, on_row, on_last_row) == SQLITE_OK)
        sqlite3_prepare_v2(database->handle, scan->sql.data, -1, &query, NULL);
    decode_spans(&decoder, database, query);
    sqlite3_finalize(query);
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
    for (; first <= last; first += SPAN_ROWS)
        *ARRAY_PUSH(&spans->all) = (struct row_span){first, min64(last, first + SPAN_ROWS - 1)};
}

/* A table whose rowids are missing, or far apart, is read in one go. */
static void plan_spans(struct scan *scan, const char *table, const struct row_spans *only)
{
    const struct database *database = scan->database;
    int64_t first = database_number(database, "SELECT min(_rowid_) FROM [%s]", table),
            last = database_number(database, "SELECT max(_rowid_) FROM [%s]", table);
    if (first <= 0 || last / SPAN_ROWS > database_number(database, "PRAGMA page_count") ||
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
    for (size_t i = 0; i < scan->batch_count; i++) {
        array_deinit(&scan->batches[i].values);
        text_deinit(&scan->batches[i].texts);
    }
    release(scan->batches);
}

static struct error *run_scan(struct database *database, const char *table, const char *columns,
                              bool is_timed, const struct row_spans *only, row_fn *visit,
                              void *context)
{
    enum { SPANS_A_THREAD = 16 };
    if (!database_has_table(database, table))
        return NULL;
    CLEANUP(scan_deinit)
    struct scan scan = {database, visit, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .moved = PTHREAD_COND_INITIALIZER};
    TRY(write_query(&scan, table, columns, is_timed));
    plan_spans(&scan, table, only);
    /* A writer could come between two connections. */
    int64_t most =
        database->snapshot.is_shared || !sqlite3_threadsafe() ? 1 : (int64_t)parallel_width();
    size_t threads = (size_t)min64(most, (int64_t)scan.spans.all.count / SPANS_A_THREAD + 1);
    scan.batch_count = threads > 1 ? threads * SPANS_AHEAD : 1;
    scan.batches = allocate(scan.batch_count, sizeof *scan.batches);
    parallel_for(threads, run_decoder, &scan);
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
