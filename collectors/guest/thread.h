/* The collector's own threads. */
#ifndef GPUGAP_GUEST_THREAD_H
#define GPUGAP_GUEST_THREAD_H

#include <stdbool.h>

/* Detached, and with every signal blocked. */
bool thread_start(void *(*run)(void *), void *argument);

#endif
