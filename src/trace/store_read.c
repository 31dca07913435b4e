#include <inttypes.h>

#include "src/base/text.h"
#include "store.h"
#include "store_index.h"

/* The file's ids count up from 0 in each table; `numbers` gives the row that each became. */
struct store_reader {
    struct trace *trace;
    ARRAY(uint32_t) numbers[REFERENT_COUNT];
};

struct table_reader {
    struct store_reader *store;
    const struct schema_table *table;
    size_t column_count;
    struct array *rows; /* where they go; or else each is read into `scratch` */
    void *scratch;
    const struct array *extended; /* the rows of its extension, by id */
};

static struct error *damaged(const char *table, const char *column)
{
    return error_create("the trace is corrupt: table %s has a bad %s; record it again", table,
                        column);
}

static struct error *read_name(void *context, const struct value *values)
{
    struct store_reader *store = context;
    if (value_int(values[0]) != (int64_t)store->numbers[REFERS_TO_NAME].count)
        return damaged("name", "id");
    const char *text;
    TRY(value_text(values[1], &text));
    *ARRAY_PUSH(&store->numbers[REFERS_TO_NAME]) = names_add(&store->trace->names, text);
    return NULL;
}

static int64_t label_number(const struct column *column, struct value value)
{
    const char *label = value.text;
    for (int i = 0; label && i < column->label_count; i++)
        if (strcmp(label, column->labels[i]) == 0)
            return i;
    return -1;
}

static struct error *read_row(void *context, const struct value *values)
{
    const struct table_reader *reader = context;
    const struct schema_table *table = reader->table;
    struct store_reader *store = reader->store;
    size_t id = reader->rows ? reader->rows->count : store->numbers[table->referent].count;
    if (table->referent && value_int(values[reader->column_count]) != (int64_t)id)
        return damaged(table->name, "id");
    void *row = reader->rows ? array_push(reader->rows, table->row_size) : reader->scratch;
    if (id < reader->extended->count)
        memcpy(row, (const char *)reader->extended->items + id * table->row_size, table->row_size);
    for (size_t i = 0; i < reader->column_count; i++) {
        const struct column *column = &table->columns[i];
        int64_t value = column->labels ? label_number(column, values[i]) : value_int(values[i]);
        bool is_root = column->refers_to == REFERS_TO_FRAME && value == 0;
        if (column->refers_to && !is_root) {
            if ((uint64_t)value >= store->numbers[column->refers_to].count)
                return damaged(table->name, column->name);
            value = store->numbers[column->refers_to].items[value];
        } else if (column->labels && value < 0) {
            return damaged(table->name, column->name);
        }
        column_set(column, row, value);
    }
    if (!table->intern)
        return NULL;
    uint32_t number = table->intern(store->trace, row);
    if (table->referent)
        *ARRAY_PUSH(&store->numbers[table->referent]) = number;
    return NULL;
}

static struct error *scan_table(struct database *database, struct table_reader reader)
{
    const struct schema_table *table = reader.table;
    if (!table->is_added && !database_has_table(database, table->name))
        return error_create("the trace is corrupt: it has no table %s; record it again",
                            table->name);
    reader.column_count = schema_column_count(table);
    TEXT(columns);
    for (size_t i = 0; i < reader.column_count; i++)
        text_format(&columns, "%s ", table->columns[i].name);
    text_add(&columns, table->referent ? "id" : "");
    if (!schema_is_indexed(table) || table->referent)
        return database_scan(database, table->name, columns.data, read_row, &reader);
    CLEANUP(array_deinit) struct row_spans spans = {0};
    bool is_indexed = store_index_find(database, table->name, &spans);
    return database_scan_events(database, table->name, columns.data, is_indexed ? &spans : NULL,
                                read_row, &reader);
}

static struct error *read_table(struct database *database, struct store_reader *store,
                                const struct schema_table *table)
{
    static const struct array none = {0};
    CLEANUP(array_deinit) struct array extended = {0};
    if (table->extension)
        TRY(scan_table(database, (struct table_reader){store, table->extension, .rows = &extended,
                                                       .extended = &none}));
    OWNED void *scratch = allocate(1, table->row_size);
    struct table_reader reader = {store, table, .scratch = scratch, .extended = &extended};
    if (table == &schema_facts)
        reader.scratch = &store->trace->facts;
    else if (!table->intern)
        reader.rows = schema_rows(store->trace, table->array_offset);
    return scan_table(database, reader);
}

/* A trace need not say where it begins. */
static int64_t first_moment(const struct database *database)
{
    static const char *const sources[] = {"operation WHERE start_ns != 0 AND end_ns >= start_ns",
                                          "call", "marker",
                                          "extent WHERE kind IN ('recorded', 'captured', 'block')"};
    int64_t first = TIME_LIMIT;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (database_number(database, "SELECT 1 FROM %s", sources[i]))
            first =
                min64(first, database_number(database, "SELECT min(start_ns) FROM %s", sources[i]));
    return first;
}

static void store_reader_deinit(struct store_reader *store)
{
    for (size_t i = 0; i < REFERENT_COUNT; i++)
        array_deinit(&store->numbers[i]);
}

bool store_recognises(const struct database *database)
{
    return database_number(database, "PRAGMA application_id") == STORE_APPLICATION_ID;
}

struct error *store_read(struct database *database, const struct time_span *part,
                         struct trace *trace)
{
    int64_t version = database_number(database, "PRAGMA user_version");
    if (version != STORE_VERSION)
        return error_create("the trace has format version %" PRId64
                            ", and this gpugap reads version %d; upgrade gpugap",
                            version, STORE_VERSION);
    CLEANUP(store_reader_deinit) struct store_reader store = {.trace = trace};
    TRY(database_scan(database, "name", "id text", read_name, &store));
    TRY(read_table(database, &store, &schema_facts));
    for (const struct schema_table *table = schema_tables;
         table < schema_tables + schema_table_count; table++)
        if (table->intern)
            TRY(read_table(database, &store, table));
    if (!part)
        return NULL;
    int64_t *origin = &trace->facts.origin;
    if (!time_span_is_all(*part) && (*origin >= TIME_LIMIT || *origin < -TIME_LIMIT))
        *origin = first_moment(database);
    database_want(database, time_span_from(*origin, *part), "operation", "start_ns");
    for (const struct schema_table *table = schema_tables;
         table < schema_tables + schema_table_count; table++)
        if (!table->intern)
            TRY(read_table(database, &store, table));
    return NULL;
}

bool store_extent(const struct database *database, int64_t *start, int64_t *end)
{
    *start = database_number(database, "SELECT min(start_ns) FROM operation WHERE start_ns != 0");
    *end = database_number(database, "SELECT max(end_ns) FROM operation");
    return *start < *end;
}

static struct error *add_progress(void *progress, const struct value *values)
{
    text_add(progress, values[0].text ? values[0].text : "");
    return NULL;
}

struct error *store_read_progress(struct database *database, struct text *progress)
{
    return database_scan(database, "progress", "text", add_progress, progress);
}
