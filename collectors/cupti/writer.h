/*
 * The collector's one thread. It asks CUPTI for finished records on a timer and appends them to the
 * spool, so the program's threads do no I/O and a crash loses only the last moments.
 */
#ifndef GPUGAP_CUPTI_WRITER_H
#define GPUGAP_CUPTI_WRITER_H

#include <stdbool.h>
#include <stdint.h>

/* With `tracing` false the thread only saves the journal, which says why, and ends. */
bool writer_start(bool tracing);

/* Has the thread save all that CUPTI holds and close the spool. Waits a bounded time. */
void writer_finish(void);

/* CUPTI has shut itself down: it must not be called again. */
void writer_cupti_failed(void);

/* A traced call began at `time`, so CUPTI owes a record that ends later. */
void writer_expect_call(uint64_t time);

/* True once for each spell in which CUPTI has withheld records for too long. */
bool writer_claim_overdue_flush(void);

#endif
