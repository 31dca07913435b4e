/*
 * What the collector does in place of tracing for 'gpugap run --measure': it counts two kinds of
 * call, and notes the time as each nth returns. Each process has one such file, which it
 * keeps mapped, so nothing is left to save when it ends.
 */
#ifndef GPUGAP_CALL_COUNTS_H
#define GPUGAP_CALL_COUNTS_H

#include <stdint.h>

/* The folder is SPOOL_ENV_FOLDER. This has a call's name and a stride for each count: "cudaFree 4
 * ". */
#define COUNTS_ENV_CALLS "GPUGAP_COUNT"

enum { COUNTED_CALLS = 2, COUNT_SLOTS = 8192 };

struct call_counts {
    int64_t rank; /* -1: none */
    struct call_count {
        _Atomic uint64_t total;
        uint64_t times[COUNT_SLOTS]; /* slot n is that of call (n + 1) * stride, counting from 1 */
    } of[COUNTED_CALLS];
};

#endif
