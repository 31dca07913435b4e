/*
 * The writer thread's work. It asks CUPTI for finished records on a timer and appends them to the
 * spool, so the program's threads do no I/O and a crash loses only the last moments.
 */
#ifndef GPUGAP_CUPTI_WRITER_H
#define GPUGAP_CUPTI_WRITER_H

#include <stdbool.h>
#include <stdint.h>

/* For the thread itself. */

void writer_open_spool(void);

/* For a new piece of it. */
void writer_define_anew(void);

/* Puts the next flush a whole period away, so that a flood that begins now is seen first. */
void writer_begin_period(void);

/* Waits a fifth of a second at most, and saves what has come. With no spool it only recycles. */
void writer_take_turn(void);

/* Whether the spool is to stay open. */
bool writer_goes_on(void);

/* Whether the last period brought so many graph nodes that a flush might not return. */
bool writer_is_flooded(void);

/* False if another tool in the program has taken them over. */
bool writer_still_gets_records(void);

/* Without `was_traced`, the spool is marked as failed. */
void writer_close_at_exit(bool was_traced);
void writer_close_early(bool was_traced);

bool writer_is_finishing(void);

/* The thread is about to end. */
void writer_retire(void);

/* For the program's threads. */

/*
 * Has the thread save all that CUPTI holds and close the spool, and waits for that, for at most
 * `patience` nanoseconds. It takes no lock, so a signal handler may call it.
 */
void writer_finish(uint64_t patience);

/* Has the thread save all that there is, unfinished work too, and waits a short time for that. */
void writer_save_now(void);

/* CUPTI has shut itself down: it must not be called again. */
void writer_cupti_failed(void);
bool writer_has_lost_cupti(void);

/* A traced call that began at `time` is returning, so a record that ends later is owed. */
void writer_expect_call(uint64_t time);

/* True once for each spell in which CUPTI has withheld records for too long. */
bool writer_claim_overdue_flush(void);

#endif
