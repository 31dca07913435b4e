/* The traced processes, and how long each has waited, by their samplers' boards. */
#ifndef GPUGAP_WORKERS_BOARDS_H
#define GPUGAP_WORKERS_BOARDS_H

#include <stdbool.h>
#include <stddef.h>

#include "collectors/guest/sampler/board.h"

/* Looks for new spools. Returns false if there is one whose process it has no leave to read. */
bool boards_find(const char *spools, bool may_read);

size_t boards_count(void);

/* Returns the most that any has waited since the last time. */
uint64_t boards_read(void);

/* As of then; NULL for a process that has none. */
const struct board *board_of(uint32_t pid);

void boards_forget(void);

#endif
