/*
 * A block is a stretch that the program itself asks to have recorded, as gpugap.trace() does in
 * Python. The program's thread asks for one and ends it; the writer thread opens and closes its
 * spool. There is one block at a time, and the program never waits for it without a limit.
 */
#ifndef GPUGAP_GUEST_BLOCK_H
#define GPUGAP_GUEST_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* For the program's thread. Each wait returns whether what it waited for has happened. */

bool block_wait_until_closed(uint64_t patience);

/* The settings must be in place. If CUDA has not started, the request stands until it does. */
void block_ask(void);

/* The block's time starts as this returns. */
bool block_wait_until_open(uint64_t patience);

/* Harmless a second time. */
void block_end(void);

/* For the thread that records. Outside a block they do nothing, and return false or 0. */

bool block_take_request(void);
uint32_t block_thread(void); /* the one that asked */
bool block_has_ended(void);  /* by the program, and not at a limit */
void block_note_open(void);
void block_note_closed(void);

/* The child is no part of its parent's block: if it starts CUDA, it is recorded from then on. */
void block_after_fork(void);

#endif
