/*
 * Reads the program's memory through the kernel, so that a pointer to what has just been freed or
 * unmapped only fails the read. What is read may still be torn or stale.
 */
#ifndef GPUGAP_SAMPLER_PEEK_H
#define GPUGAP_SAMPLER_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether this machine allows it. Until this has returned true, every read fails. */
bool peek_init(void);

bool peek(uintptr_t address, void *into, size_t size);

/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* Reads up to the first page that cannot be read, and returns how many bytes that was. */
size_t peek_some(uintptr_t address, void *into, size_t size);

enum { PEEK_MOST_PIECES = 128 };

/* Reads `size` bytes from each address, one after another. */
bool peek_each(const uintptr_t *addresses, size_t count, void *into, size_t size);

#endif
