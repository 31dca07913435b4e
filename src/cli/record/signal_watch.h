/* While a recording runs, signals are held back and read one by one, so that none can lose it. */
#ifndef GPUGAP_CLI_SIGNAL_WATCH_H
#define GPUGAP_CLI_SIGNAL_WATCH_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

void signal_watch_begin(sigset_t *saved_mask);

/* Returns after at most that long, or at any signal. True if that asks something of a program. */
bool signal_watch_wait(int64_t timeout, siginfo_t *request);

/* Lets signals act on gpugap itself again, but for those that came before. */
void signal_watch_end(const sigset_t *saved_mask);

#endif
