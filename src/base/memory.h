/* Allocation that cannot fail, and growable arrays. Running out of memory ends the program. */
#ifndef GPUGAP_BASE_MEMORY_H
#define GPUGAP_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* "No such row", for the 32-bit indexes that rows use to refer to each other. */
#define NONE UINT32_MAX

/* Zeroed; never NULL. A large block costs only the pages that are touched. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
/* What it adds is not zeroed, and is taken to be written soon. */
__attribute__((returns_nonnull)) void *reallocate(void *block, size_t count, size_t size);
__attribute__((returns_nonnull)) char *copy_string(const char *string);

/* In place of free, which does not know the blocks of pages.h. */
void release(void *block);

/* For a local pointer that owns its block: OWNED char *path = ... */
void free_pointee(void *pointer);
#define OWNED CLEANUP(free_pointee)

struct array {
    void *items;
    size_t count, capacity;
};

/* All zeros is an empty array. `raw` is the same array, for code that does not know the type. */
#define ARRAY(type)       \
    union {               \
        struct array raw; \
        struct {          \
            type *items;  \
            size_t count; \
        };                \
    }

void array_grow(struct array *array, size_t size);

/* Makes room for that many items in all. */
void array_reserve(struct array *array, size_t count, size_t size);

/* Adds a zeroed item. Pointers to earlier items become invalid. */
static inline void *array_push(struct array *array, size_t size)
{
    if (array->count == array->capacity)
        array_grow(array, size);
    return memset((char *)array->items + array->count++ * size, 0, size);
}

/* Takes a pointer to any ARRAY, so it also serves as a CLEANUP function. */
void array_deinit(void *array);

#define ARRAY_PUSH(array) \
    ((__typeof__((array)->items))array_push(&(array)->raw, sizeof *(array)->items))
#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])
#define ARRAY_EACH(item, array)                              \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)

/* Drops the other items, and keeps the order. `condition` sees each item as the pointer `row`. */
#define ARRAY_KEEP_IF(array, row, condition)      \
    do {                                          \
        size_t kept_ = 0;                         \
        ARRAY_EACH (row, array)                   \
            if (condition)                        \
                (array)->items[kept_++] = *(row); \
        (array)->count = kept_;                   \
    } while (0)

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
