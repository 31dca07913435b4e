/* The file that the sample log goes to. It is made when there is first something to put in it. */
#ifndef GPUGAP_WORKERS_WORKER_SPOOL_H
#define GPUGAP_WORKERS_WORKER_SPOOL_H

#include <stdbool.h>

#include "collectors/spool_format.h"

/* Ends any earlier spool. With a folder of "", what is logged goes nowhere. */
void worker_spool_begin(const char *folder);

/* The records that follow are of that process. False if the log had no room. */
bool worker_spool_turn_to(const struct spool_worker *worker);

void worker_spool_note_refusal(void);

/* Whether the log is filling up. */
bool worker_spool_is_due(void);

void worker_spool_write(void);

/* Under watch. Nothing that was logged before a turn may be referred to after it. */
bool worker_spool_piece_is_due(void);
void worker_spool_turn_piece(void);

#endif
