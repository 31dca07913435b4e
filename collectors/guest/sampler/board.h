/*
 * What the sampler shows to the command that started the program. The command reads it through the
 * kernel, at the address in the spool's first record, and samples other threads as it calls for.
 */
#ifndef GPUGAP_SAMPLER_BOARD_H
#define GPUGAP_SAMPLER_BOARD_H

#include <stdatomic.h>

#include "collectors/spool_format.h"

struct board {
    uint64_t token;          /* as in that record; a pid alone may be another host's */
    _Atomic uint64_t waited; /* the time for which no watched thread ran, and one of them waited */
    _Atomic uint32_t threads[SPOOL_IMAGES]; /* the ids of the watched ones, or 0 */
};

extern struct board sampler_board;

#endif
