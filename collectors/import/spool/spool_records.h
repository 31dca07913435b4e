/* What each kind of record in a spool adds to the trace. Only the spool reader uses this. */
#ifndef GPUGAP_IMPORT_SPOOL_RECORDS_H
#define GPUGAP_IMPORT_SPOOL_RECORDS_H

#include "spool_reader.h"

/* Host time that recording adds, from tests/bench/recording.py's empty launches and sort-reduce. */
enum { OPERATION_COST = 850, CALL_COST = 250, LAUNCH_CALLBACK_COST = 130 };

/* `data` is one whole record. */
void spool_record_read(struct spool_reader *reader, const char *data, size_t size);

bool spool_record_may_be_of_workers(uint32_t type);

/* The trace's name for a string that the spool has defined. */
uint32_t spool_name_of(const struct spool_reader *reader, uint64_t id);

/* The program was running at that time, so a source file that is newer has changed since. */
void spool_note_moment(const struct spool_reader *reader, uint64_t time);

#endif
