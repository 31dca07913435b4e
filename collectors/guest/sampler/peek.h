/*
 * Reads the program's memory through the kernel, so that a pointer to what has just been freed or
 * unmapped only fails the read. What is read may still be torn or stale.
 */
#ifndef GPUGAP_SAMPLER_PEEK_H
#define GPUGAP_SAMPLER_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Turns to the caller's own process. Returns whether this machine allows that. */
bool peek_init(void);

/* Turns to the process that has that thread. With 0, as at first, every read fails. */
void peek_turn_to(uint32_t tid);

bool peek(uintptr_t address, void *into, size_t size);

/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* Reads up to the first page that cannot be read, and returns how many bytes that was. */
size_t peek_some(uintptr_t address, void *into, size_t size);

/*
 * The same for a stack of our own process, whose end is not known, of at most 64 KiB. Pages that
 * are not in memory read as zeros: they may be another mapping's, which a read would fault in.
 * `reader` is the calling thread's id, or 0 on the sampler's. It is safe in a signal handler.
 */
size_t peek_stack(uint32_t reader, uintptr_t address, void *into, size_t size);

enum { PEEK_MOST_PIECES = 128 };

/* Reads `size` bytes from each address, one after another. */
bool peek_each(const uintptr_t *addresses, size_t count, void *into, size_t size);

#endif
