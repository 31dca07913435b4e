/*
 * This process's spool file; a paused job has one for each capture. Only the writer thread uses it.
 * After a write that fails for good, or at the limit of its size or of the disk's room, it is
 * closed and takes nothing more.
 */
#ifndef GPUGAP_GUEST_SPOOL_FILE_H
#define GPUGAP_GUEST_SPOOL_FILE_H

#include <stdbool.h>

#include "collectors/spool_format.h"

void spool_file_create(void);

/* Queues a record. The journal is written ahead of it, so definitions precede their uses. */
void spool_file_append(const struct spool_record *record);

/* Writes the journal, then the queued records. */
void spool_file_flush(void);

/* Begins a new piece if one is due. The caller must then have all defined anew. */
bool spool_file_turn_piece(void);

void spool_file_close(enum spool_ending ending);
bool spool_file_is_open(void);

/* Whether only the room for the work in flight is left. */
bool spool_file_is_nearly_full(void);

/* From any thread, or a signal handler: the process is ending, so a write is not retried long. */
void spool_file_hurry(void);

#endif
