/*
 * This process's spool file; a paused job has one for each capture. Only the writer thread uses it.
 * After a failed write, or once the size limit is reached, it is closed and takes nothing more.
 */
#ifndef GPUGAP_CUPTI_SPOOL_FILE_H
#define GPUGAP_CUPTI_SPOOL_FILE_H

#include <stdbool.h>

#include "collectors/spool_format.h"

void spool_file_create(void);

/* Queues a record. The journal is written ahead of it, so definitions precede their uses. */
void spool_file_append(const struct spool_record *record);

/* Writes the journal, then the queued records. */
void spool_file_flush(void);

void spool_file_close(enum spool_ending ending);
bool spool_file_is_open(void);
uint64_t spool_file_size(void);

#endif
