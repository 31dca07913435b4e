/*
 * Large blocks of memory, which keep the whole program within a limit however long a trace is.
 *
 * Blocks are ordinary memory until together they fill their part of the limit. Further ones lie in
 * nameless files under $TMPDIR, and are mapped. The analysis goes through its arrays in order of
 * time, so it needs only a piece of each at once; a thread gives the other pieces back to the
 * kernel, which keeps them in its cache or writes them out. No result can depend on any of this.
 */
#ifndef GPUGAP_BASE_PAGES_H
#define GPUGAP_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Before the first block. Without it there is no limit. */
void pages_limit(size_t bytes);
size_t pages_current_limit(void);

/* Whether a block of this size is to come from here. */
bool pages_suit(size_t bytes);

/* 0 for a pointer that came from elsewhere. */
size_t pages_size(const void *block);

/*
 * Resizes the block, or with NULL makes one. New bytes are zero, and cost nothing until they are
 * touched, unless it `is_dense`. Returns NULL if there is no room.
 */
void *pages_resize(void *block, size_t bytes, bool is_dense);

/* False for a pointer that came from elsewhere. */
bool pages_release(void *block);

#endif
