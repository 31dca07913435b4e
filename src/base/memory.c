#include "memory.h"

#include <malloc.h>
#include <stdio.h>

#include "pages.h"

/* Past this many bytes an array grows by a quarter, since its spare room may be the disk's. */
enum { MOST_DOUBLED = 32 << 20 };

static void *checked(void *block)
{
    if (block)
        return block;
    fputs("gpugap: out of memory; set TMPDIR to a disk with room, lift any 'ulimit -v', or take a "
          "part with --from and --to\n",
          stderr);
    exit(2);
}

static size_t bytes_for(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        checked(NULL);
    return bytes ? bytes : 1;
}

void *allocate(size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    return checked(pages_suit(bytes) ? pages_resize(NULL, bytes, false) : calloc(1, bytes));
}

void *reallocate(void *block, size_t count, size_t size)
{
    size_t bytes = bytes_for(count, size);
    if (pages_size(block))
        return checked(pages_resize(block, bytes, true));
    if (!pages_suit(bytes))
        return checked(realloc(block, bytes));
    void *large = checked(pages_resize(NULL, bytes, true));
    if (block) {
        size_t held = malloc_usable_size(block);
        memcpy(large, block, held < bytes ? held : bytes);
        free(block);
    }
    return large;
}

char *copy_string(const char *string)
{
    return checked(strdup(string));
}

void release(void *block)
{
    if (!pages_release(block))
        free(block);
}

void free_pointee(void *pointer)
{
    void *block;
    memcpy(&block, pointer, sizeof block);
    release(block);
}

void array_reserve(struct array *array, size_t count, size_t size)
{
    /* Rows are numbered in 32 bits. */
    if (count >= NONE) {
        fputs(
            "gpugap: the trace has over 4 billion events of one kind; take a part with --from and "
            "--to\n",
            stderr);
        exit(2);
    }
    if (count <= array->capacity)
        return;
    array->capacity = count;
    array->items = reallocate(array->items, count, size);
}

void array_grow(struct array *array, size_t size)
{
    size_t held = array->capacity;
    array_reserve(array, !held ? 8 : held + (held * size < MOST_DOUBLED ? held : held / 4 + 1),
                  size);
}

void array_deinit(void *array)
{
    struct array *raw = array;
    release(raw->items);
    *raw = (struct array){0};
}
