/* trace_merge: copies every row, renumbering what it refers to. */
#include "schema.h"

struct renumbering {
    uint32_t *of[REFERENT_COUNT];
};

static void renumber(const struct schema_table *table, void *row, const struct renumbering *numbers)
{
    for (const struct column *column = table->columns;
         column < table->columns + MAX_COLUMNS && column->name; column++)
        if (column->refers_to)
            column_set(column, row, numbers->of[column->refers_to][column_get(column, row)]);
}

static void merge_rows(struct trace *into, const struct schema_table *table,
                       const struct array *rows, const struct renumbering *numbers)
{
    OWNED void *row = allocate(1, table->row_size);
    for (size_t i = 0; i < rows->count; i++) {
        memcpy(row, (const char *)rows->items + i * table->row_size, table->row_size);
        renumber(table, row, numbers);
        if (table->extension)
            renumber(table->extension, row, numbers);
        if (!table->intern)
            memcpy(array_push(schema_rows(into, table->array_offset), table->row_size), row,
                   table->row_size);
        else if (table->referent)
            numbers->of[table->referent][i] = table->intern(into, row);
        else
            table->intern(into, row);
    }
}

static void merge_facts(struct trace_facts *into, struct trace_facts from, const uint32_t *names)
{
    from.source = names[from.source];
    from.command = names[from.command];
    if (!into->source) {
        *into = from;
        return;
    }
    into->complete = into->complete && from.complete;
    into->origin = min64(into->origin, from.origin);
    if (into->exit_status <= 0 && from.exit_status > 0) {
        into->exit_status = from.exit_status;
        into->exit_signal = from.exit_signal;
    }
}

void trace_merge(struct trace *into, const struct trace *from)
{
    struct renumbering numbers = {0};
    uint32_t *names = numbers.of[REFERS_TO_NAME] =
        allocate(names_count(&from->names), sizeof *names);
    for (uint32_t name = 0; name < names_count(&from->names); name++)
        names[name] = names_add(&into->names, trace_name(from, name));
    merge_facts(&into->facts, from->facts, names);

    for (const struct schema_table *table = schema_tables;
         table < schema_tables + schema_table_count; table++) {
        const struct array *rows = schema_rows(from, table->array_offset);
        if (table->referent)
            numbers.of[table->referent] = allocate(rows->count, sizeof(uint32_t));
        merge_rows(into, table, rows, &numbers);
        if (table->spare_offset)
            merge_rows(into, table, schema_rows(from, table->spare_offset), &numbers);
    }
    for (size_t i = 0; i < REFERENT_COUNT; i++)
        release(numbers.of[i]);
}
