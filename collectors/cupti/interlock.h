/*
 * Keeps a switch of CUPTI's kinds apart from the program's launches, copies and allocations. If one
 * is under way, CUPTI 13.0's own thread may crash soon after; tests/bench/README.md has the rate.
 *
 * The switch waits for a moment when no thread is in such a call. A thread that then makes one
 * waits for the switch alone, and only for a limited time.
 */
#ifndef GPUGAP_CUPTI_INTERLOCK_H
#define GPUGAP_CUPTI_INTERLOCK_H

/* On the program's threads. Calls may nest, and one whose entry was not seen may be left. */
void interlock_enter_call(void);
void interlock_leave_call(void);

/* The rest is for the writer thread. This gives calls that began before the hooks time to end. */
void interlock_let_unseen_calls_end(void);

/* A call that outlasts its patience is waiting for the GPU, and the switch goes ahead beside it. */
void interlock_begin_switch(void);
void interlock_end_switch(void);

#endif
