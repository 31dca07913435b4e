/* One thread under observation. Each look at it adds to the sample log. */
#ifndef GPUGAP_SAMPLER_WATCH_H
#define GPUGAP_SAMPLER_WATCH_H

#include "collectors/spool_format.h"
#include "cpu_timer.h"
#include "perf_ring.h"

/* All zeros watches nothing. */
struct watch {
    const struct modules *modules;
    uint32_t tid, image;
    uint64_t period, native_period; /* between looks; between perf's samples */
    struct proc_file syscall, schedstat;
    struct perf_ring perf;
    struct perf_ring faults; /* opened once `perf` is found to miss time in the kernel */
    bool tried_faults;
    struct cpu_timer timer; /* instead of those */
    uint64_t untimed;       /* CPU time for which the program kept that from running */
    uintptr_t python_state;
    /* As of the last look. */
    uint64_t time, cpu_time, cpu_wait, python_stack;
    uint64_t last_run;   /* when it was last found to have run */
    uint64_t sampled_to; /* its CPU time when it was last sampled running */
    uint64_t last_blocked;
    enum spool_native under_python; /* the native stack since the Python stack last changed */
    struct spool_sample stretch;    /* in which it has been blocked so far; `thread` is 0 if none */
};

/* Returns the spool_sources that it could not open. `image` is its own among the watches. */
unsigned watch_begin(struct watch *watch, const struct modules *modules, uint32_t tid,
                     uint32_t image, uint64_t period, uint64_t native_period, unsigned avoided);
void watch_end(struct watch *watch);

/* Logs what it holds, so that its next sample refers to nothing from before. */
void watch_forget(struct watch *watch);

/*
 * False if the thread has ended. `own_time` is how long the last round of looks took, for which a
 * thread on the sampler's CPU had to wait.
 */
bool watch_look(struct watch *watch, uint64_t own_time);

#endif
