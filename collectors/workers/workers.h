/*
 * A thread of the command's own process that samples the rest of the run: every thread of every
 * process that the program starts. It reads them through the kernel, as a debugger may, and never
 * stops one, signals one or puts anything into one. It works only while a traced process waits.
 *
 * A sampler inside each worker would have to be preloaded, would give a thread to programs that
 * count on having one, and took five times the CPU time. Yama's usual setting lets only an ancestor
 * read a process, so the command that a Python block starts may be refused.
 */
#ifndef GPUGAP_WORKERS_WORKERS_H
#define GPUGAP_WORKERS_WORKERS_H

#include <stdbool.h>
#include <stdint.h>

struct workers_plan {
    const char *spools, *job; /* a recording's folder, or else a paused job's; the other is "" */
    uint32_t rate;            /* the most looks a second; 0 for none */
    unsigned avoided;         /* the spool_sources whose system calls would be fatal */
    bool is_watched;          /* so its spool comes in pieces */
};

/* Once in a process, when the program has that pid. */
void workers_start(struct workers_plan plan, uint32_t program);

/* Has it write what it holds and end, and waits a short time for that. Harmless a second time. */
void workers_stop(void);

#endif
