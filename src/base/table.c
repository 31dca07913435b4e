#include "table.h"

static void place(struct table *table, size_t row_size, size_t key_size, size_t row)
{
    size_t at = hash_bytes((char *)table->rows.items + row * row_size, key_size);
    while (table->slots[at & (table->slot_count - 1)])
        at++;
    table->slots[at & (table->slot_count - 1)] = (uint32_t)row + 1;
}

uint32_t table_add(struct table *table, size_t row_size, const void *key, size_t key_size)
{
    size_t row = table->rows.count;
    if (2 * (row + 1) > table->slot_count) {
        release(table->slots);
        table->slot_count = table->slot_count ? 2 * table->slot_count : 64;
        table->slots = allocate(table->slot_count, sizeof *table->slots);
        for (size_t i = 0; i < row; i++)
            place(table, row_size, key_size, i);
    }
    memcpy(array_push(&table->rows, row_size), key, key_size);
    place(table, row_size, key_size, row);
    return (uint32_t)row;
}

void table_deinit(void *table)
{
    struct table *raw = table;
    release(raw->rows.items);
    release(raw->slots);
    *raw = (struct table){0};
}
