/* One thread of the run under observation from outside. Each look at it adds to the sample log. */
#ifndef GPUGAP_WORKERS_WORKER_LOOK_H
#define GPUGAP_WORKERS_WORKER_LOOK_H

#include "collectors/guest/common.h"
#include "collectors/guest/sampler/perf_ring.h"
#include "collectors/guest/sampler/proc_file.h"
#include "foreign_program.h"

struct worker_process {
    struct spool_worker record;
    struct foreign_program program;
    struct modules *modules; /* NULL until a native stack is wanted */
    uint64_t next_refresh;   /* of those */
    unsigned avoided;        /* spool_sources */
};

/* All zeros, but for the first two, has not been looked at. */
struct worker_thread {
    uint32_t tid;
    struct worker_process *process;
    struct proc_file schedstat;
    struct perf_ring perf;
    bool tried_perf;
    uintptr_t python_state;
    /* As of the last look; `time` is 0 after a rest. */
    uint64_t time, last_run, counts[3], writes;
    uint64_t cpu_wait;           /* that no sample has stood for yet */
    struct spool_sample stretch; /* in which it has been blocked so far; `thread` is 0 if none */
    uint64_t copied_place;       /* where it was blocked when its stack was last copied */
    uint64_t deadline;           /* of that wait */
};

/* False if the thread has ended. One that its own process samples gets no stacks here. */
bool worker_look(struct worker_thread *thread, bool is_sampled_inside);

/* Logs what it holds, and lets go of what costs the thread anything. */
void worker_rest(struct worker_thread *thread);

#endif
