#include "memory.h"

#include <stdio.h>

static void *checked(void *block)
{
    if (block)
        return block;
    fputs("gpugap: out of memory; use a larger machine, or record less with --duration\n", stderr);
    exit(2);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *reallocate(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size));
}

char *copy_string(const char *string)
{
    return checked(strdup(string));
}

void free_pointee(void *pointer)
{
    void *block;
    memcpy(&block, pointer, sizeof block);
    free(block);
}

void array_grow(struct array *array, size_t size)
{
    /* Rows are numbered in 32 bits. */
    if (array->capacity > NONE / 2)
        checked(NULL);
    array->capacity = array->capacity ? 2 * array->capacity : 8;
    array->items = reallocate(array->items, array->capacity, size);
}

void array_deinit(void *array)
{
    struct array *raw = array;
    free(raw->items);
    *raw = (struct array){0};
}
