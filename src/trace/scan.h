/*
 * The rows of a database's table. Several threads decode them, and hand them over one at a time in
 * the table's own order, so a reader needs no lock.
 */
#ifndef GPUGAP_TRACE_SCAN_H
#define GPUGAP_TRACE_SCAN_H

#include "database.h"
#include "src/base/memory.h"

struct value {
    int64_t number;   /* as SQLite converts it */
    const char *text; /* the bytes of anything but an integer or NULL, with a 0 after them */
    int size;         /* of those; -1 for NULL */
};

typedef struct error *row_fn(void *context, const struct value *values);

/*
 * Calls `visit` for each row, with the values of `columns`: names parted by spaces. A name that
 * ends in '?' may be missing, and is then NULL; "a|b" takes the first that exists. A table that
 * does not exist has no rows.
 */
MUST_CHECK struct error *database_scan(struct database *database, const char *table,
                                       const char *columns, row_fn *visit, void *context);

/* Rows by their rowids, both ends included. */
struct row_span {
    int64_t first, last;
};

struct row_spans {
    ARRAY(struct row_span) all;
};

/*
 * Likewise, but it leaves out the events that are known to lie outside the database's `wanted`
 * time. The first column is their start, and the second their end if its name says so. With
 * `spans`, only those rows are looked at.
 */
MUST_CHECK struct error *database_scan_events(struct database *database, const char *table,
                                              const char *columns, const struct row_spans *spans,
                                              row_fn *visit, void *context);

static inline int64_t value_int(struct value value)
{
    return value.number;
}

static inline bool value_is_null(struct value value)
{
    return value.size < 0;
}

/* It lasts until the next call. NULL reads as "". Fails for a text over NAME_LIMIT. */
MUST_CHECK struct error *value_text(struct value value, const char **text);

#endif
