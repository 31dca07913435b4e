/*
 * An array whose rows can also be found by key. The key is the row's leading bytes, and must have
 * no padding. Rows keep their numbers, so other rows can refer to them. All zeros is an empty
 * table.
 */
#ifndef GPUGAP_BASE_TABLE_H
#define GPUGAP_BASE_TABLE_H

#include "memory.h"

struct table {
    struct array rows;
    uint32_t *slots; /* row + 1, or 0 */
    size_t slot_count;
};

#define TABLE(type)         \
    union {                 \
        struct table table; \
        struct array raw;   \
        struct {            \
            type *items;    \
            size_t count;   \
        };                  \
    }

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = size;
    while (size > 0) {
        uint64_t word = 0;
        size_t step = size < sizeof word ? size : sizeof word;
        if (step == sizeof word)
            memcpy(&word, bytes, sizeof word);
        else
            memcpy(&word, bytes, step);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        bytes += step;
        size -= step;
    }
    return (hash * UINT64_C(0xd6e8feb86659fd93)) >> 32;
}

/* The row with this key, or NONE. Inline, so that the sizes become constants. */
static inline uint32_t table_find(const struct table *table, size_t row_size, const void *key,
                                  size_t key_size)
{
    if (table->slot_count == 0)
        return NONE;
    for (size_t at = hash_bytes(key, key_size);; at++) {
        uint32_t row = table->slots[at & (table->slot_count - 1)] - 1;
        if (row == NONE || memcmp((char *)table->rows.items + row * row_size, key, key_size) == 0)
            return row;
    }
}

uint32_t table_add(struct table *table, size_t row_size, const void *key, size_t key_size);

/* The row with this key; a new one is zero apart from its key. */
static inline uint32_t table_intern(struct table *table, size_t row_size, const void *key,
                                    size_t key_size)
{
    uint32_t row = table_find(table, row_size, key, key_size);
    return row != NONE ? row : table_add(table, row_size, key, key_size);
}

static inline void *table_row(struct table *table, size_t row_size, const void *key,
                              size_t key_size)
{
    size_t row = table_intern(table, row_size, key, key_size);
    return (char *)table->rows.items + row * row_size;
}

/* Takes a pointer to any TABLE, so it also serves as a CLEANUP function. */
void table_deinit(void *table);

/* `key` points to the key. TABLE_ROW interns too; its pointer lasts until the next new row. */
#define TABLE_FIND(t, key) table_find(&(t)->table, sizeof *(t)->items, key, sizeof *(key))
#define TABLE_INTERN(t, key) table_intern(&(t)->table, sizeof *(t)->items, key, sizeof *(key))
#define TABLE_ROW(t, key) \
    ((__typeof__((t)->items))table_row(&(t)->table, sizeof *(t)->items, key, sizeof *(key)))

#endif
