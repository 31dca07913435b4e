#include "store_index.h"

#include <inttypes.h>

void store_index_define(struct text *sql)
{
    text_add(sql, "CREATE TABLE piece (events TEXT, first_row INTEGER, last_row INTEGER,"
                  " start_ns INTEGER, end_ns INTEGER);");
    for (const struct schema_table *table = schema_tables;
         table < schema_tables + schema_table_count; table++)
        for (size_t i = 0; i < 2 && schema_is_indexed(table); i++)
            text_format(sql, "CREATE TRIGGER %s_%s AFTER %s ON %s BEGIN DELETE FROM piece; END;",
                        table->name, i ? "deleted" : "updated", i ? "DELETE" : "UPDATE",
                        table->name);
}

static struct time_span span_of_rows(const struct schema_table *table, const char *rows,
                                     size_t count)
{
    const struct column *start = table->columns,
                        *end = start + starts_with(table->columns[1].name, "end");
    struct time_span span = {INT64_MAX, INT64_MIN};
    for (const char *row = rows; row < rows + count * table->row_size; row += table->row_size) {
        int64_t from = column_get(start, row), until = column_get(end, row);
        if (from <= 0 || until < from)
            return ALL_TIME;
        span = (struct time_span){min64(span.start, from), max64(span.end, until)};
    }
    return span;
}

void store_index_add(struct text *sql, const struct schema_table *table, const struct array *rows)
{
    for (size_t first = 0; schema_is_indexed(table) && first < rows->count; first += PIECE_ROWS) {
        size_t count = rows->count - first < PIECE_ROWS ? rows->count - first : PIECE_ROWS;
        struct time_span span =
            span_of_rows(table, (const char *)rows->items + first * table->row_size, count);
        text_format(sql,
                    "INSERT INTO piece SELECT '%s', max(rowid) - %zu, max(rowid) - %zu, %" PRId64
                    ", %" PRId64 " FROM %s;",
                    table->name, rows->count - first - 1, rows->count - first - count, span.start,
                    span.end, table->name);
    }
}

struct search {
    const char *table;
    struct time_span wanted;
    int64_t next_row; /* the first that no piece has spoken of */
    struct row_spans *spans;
};

static struct error *read_piece(void *context, const struct value *values)
{
    struct search *search = context;
    if (!values[0].text || strcmp(values[0].text, search->table) != 0 ||
        value_int(values[1]) != search->next_row)
        return NULL;
    if (time_span_touches(search->wanted, value_int(values[3]), value_int(values[4])))
        *ARRAY_PUSH(&search->spans->all) =
            (struct row_span){search->next_row, value_int(values[2])};
    search->next_row = value_int(values[2]) + 1;
    return NULL;
}

/* A table that was replaced has lost its triggers. */
bool store_index_find(struct database *database, const char *table, struct row_spans *spans)
{
    if (time_span_is_all(database->wanted) ||
        database_number(
            database, "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %Q",
            table) < 2)
        return false;
    struct search search = {table, database->wanted, 1, spans};
    error_destroy(database_scan(database, "piece", "events first_row last_row start_ns end_ns",
                                read_piece, &search));
    *ARRAY_PUSH(&spans->all) = (struct row_span){search.next_row, INT64_MAX};
    return true;
}
