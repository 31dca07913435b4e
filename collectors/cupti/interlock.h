/*
 * Keeps a switch of CUPTI's kinds apart from the program's launches, copies and allocations. If one
 * is under way, CUPTI 13.0's own thread may crash soon after; tests/bench/README.md has the rate.
 *
 * The switch first waits for a moment when no thread is in such a call, so that no thread waits for
 * another. If none comes, it holds new calls back while those under way end. Every wait has a
 * limit, since a call under way may depend on one that is held.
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
