/*
 * The store's table `piece`: for each run of a table's rows, the time that they cover. With it a
 * window is read without a look at the rest. A trigger empties it if a user changes the events.
 */
#ifndef GPUGAP_TRACE_STORE_INDEX_H
#define GPUGAP_TRACE_STORE_INDEX_H

#include "scan.h"
#include "schema.h"

enum { PIECE_ROWS = 8192 };

/* Whether its events are many, and so are read by time. */
static inline bool schema_is_indexed(const struct schema_table *table)
{
    return !table->intern && !table->is_always_read && table != &schema_facts;
}

/* Adds the statements that create it. */
void store_index_define(struct text *sql);

/* Adds those that index `rows`, which have just been appended to the table. */
void store_index_add(struct text *sql, const struct schema_table *table, const struct array *rows);

/* The rows that may lie in the database's `wanted` time. False if the index cannot tell. */
bool store_index_find(struct database *database, const char *table, struct row_spans *spans);

#endif
