#include "memory.h"

#include <stdio.h>
#include <sys/mman.h>

/* A smaller block is zeroed sooner than it is mapped. */
enum { LEAST_MAPPED = 256 << 10 };

/* Comes before a sparse block. */
union sparse_head {
    size_t bytes;
    max_align_t alignment;
};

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

void *allocate_sparse(size_t count, size_t size)
{
    size_t bytes = sizeof(union sparse_head) + count * size;
    union sparse_head *head = bytes < LEAST_MAPPED ? calloc(1, bytes)
                                                   : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    head = checked(head == MAP_FAILED ? NULL : head);
    head->bytes = bytes;
    return head + 1;
}

void free_sparse(void *block)
{
    union sparse_head *head = block ? (union sparse_head *)block - 1 : NULL;
    if (head && head->bytes >= LEAST_MAPPED)
        munmap(head, head->bytes);
    else
        free(head);
}

void free_sparse_pointee(void *pointer)
{
    void *block;
    memcpy(&block, pointer, sizeof block);
    free_sparse(block);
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
