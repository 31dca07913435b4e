/*
 * The ordinary ways for a process to end that run no exit handler: _exit, with which Python ends
 * its forked workers, and a signal that asks it to end, as a pool or a terminal sends.
 *
 * Where the program leaves such a signal to its default, the collector handles it: it saves the
 * recording and then dies of the same signal. To the program the default still seems to be set.
 */
#ifndef GPUGAP_GUEST_SUDDEN_END_H
#define GPUGAP_GUEST_SUDDEN_END_H

/*
 * Has `save` run before such an end. It may be called in a signal handler, or in the child of a
 * fork or vfork.
 */
void sudden_end_watch(void (*save)(void));

/* For a thread that is about to exit: if a signal came first, the process dies of that. */
void sudden_end_yield(void);

#endif
