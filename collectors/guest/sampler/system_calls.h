/* What a thread is blocked in, from the line in its "syscall" file. */
#ifndef GPUGAP_SAMPLER_SYSTEM_CALLS_H
#define GPUGAP_SAMPLER_SYSTEM_CALLS_H

#include <stdbool.h>
#include <stdint.h>

#include "collectors/spool_format.h"

struct blocking {
    enum spool_state state; /* SPOOL_RUNNING also for a thread that is ready to run */
    const char *call;       /* NULL if it is not known */
    uintptr_t futex;        /* the address that it waits at, or 0 */
    uintptr_t sp, pc;
    long number;
    unsigned long arguments[6];
};

/* With `tid` 0 it makes no system call, and takes a read of a file for one of a pipe. */
struct blocking system_call_of(uint32_t tid, const char *line);

#endif
