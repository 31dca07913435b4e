/*
 * The writer thread. It asks CUPTI for finished records on a timer and appends them to the
 * spool, so the program's threads do no I/O and a crash loses only the last moments.
 */
#ifndef GPUGAP_CUPTI_WRITER_H
#define GPUGAP_CUPTI_WRITER_H

#include <stdbool.h>
#include <stdint.h>

/* With `tracing` false the thread only saves the journal, which says why, and ends. */
bool writer_start(bool tracing);

/*
 * Has the thread save all that CUPTI holds and close the spool, and waits for that, for at most
 * `patience` nanoseconds. It takes no lock, so a signal handler may call it.
 */
void writer_finish(uint64_t patience);

/* Has the thread save the journal now, and waits a short time for that. */
void writer_save_journal(void);

/* CUPTI has shut itself down: it must not be called again. */
void writer_cupti_failed(void);

/* A traced call began at `time`, so CUPTI owes a record that ends later. */
void writer_expect_call(uint64_t time);

/* True once for each spell in which CUPTI has withheld records for too long. */
bool writer_claim_overdue_flush(void);

#endif
