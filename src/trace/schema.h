/*
 * The store's tables, as data: for each, the rows of the trace model that it holds and the field
 * behind each column. Writing, reading and merging traces all go by this one description.
 */
#ifndef GPUGAP_TRACE_SCHEMA_H
#define GPUGAP_TRACE_SCHEMA_H

#include "trace.h"

#define STORE_APPLICATION_ID 0x47474150 /* "GGAP" */
#define STORE_VERSION 1

/*
 * What a column's number means. Tables that others refer to come first, each after those it needs.
 */
enum referent {
    REFERS_TO_NOTHING,
    REFERS_TO_NAME,
    REFERS_TO_PROCESS,
    REFERS_TO_THREAD,
    REFERS_TO_DEVICE,
    REFERS_TO_STREAM,
    REFERS_TO_API,
    REFERS_TO_TYPE,
    REFERS_TO_FRAME,
    REFERS_TO_SITE,
    REFERENT_COUNT,
};

struct column {
    const char *name;
    uint8_t offset, size;
    bool is_signed;
    enum referent refers_to;
    const char *const *labels; /* an enumeration: stored as text */
    uint8_t label_count;
};

enum { MAX_COLUMNS = 12 };

struct schema_table {
    const char *name;
    size_t array_offset; /* in struct trace */
    size_t spare_offset; /* likewise, of the rows set aside; or 0 */
    size_t row_size;
    enum referent referent; /* if other tables refer to this one, by its `id` column */
    bool is_added;          /* so a trace may lack it: a version may gain tables, but not columns */
    bool is_always_read;    /* its events are few, and say something of any window */
    /* Adds a row unless the trace has it, and returns its index. NULL for tables of events. */
    uint32_t (*intern)(struct trace *trace, const void *row);
    struct column columns[MAX_COLUMNS];   /* up to the first without a name */
    const struct schema_table *extension; /* an added table with more fields of these rows, by id */
};

extern const struct schema_table schema_tables[];
extern const size_t schema_table_count;

/* One row, over `struct trace_facts`. */
extern const struct schema_table schema_facts;

extern const char *const schema_views[]; /* ends with NULL */

size_t schema_column_count(const struct schema_table *table);

static inline struct array *schema_rows(const struct trace *trace, size_t offset)
{
    return (struct array *)((char *)trace + offset);
}

static inline int64_t column_get(const struct column *column, const void *row)
{
    const void *field = (const char *)row + column->offset;
    switch (column->size) {
    case 1:
        return *(const uint8_t *)field;
    case 2:
        return *(const uint16_t *)field;
    case 4:
        return column->is_signed ? (int64_t) * (const int32_t *)field
                                 : (int64_t) * (const uint32_t *)field;
    default:
        return *(const int64_t *)field;
    }
}

static inline void column_set(const struct column *column, void *row, int64_t value)
{
    void *field = (char *)row + column->offset;
    switch (column->size) {
    case 1:
        *(uint8_t *)field = (uint8_t)value;
        break;
    case 2:
        *(uint16_t *)field = (uint16_t)value;
        break;
    case 4:
        *(uint32_t *)field = (uint32_t)value;
        break;
    default:
        *(int64_t *)field = value;
    }
}

#endif
