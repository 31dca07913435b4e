/* The sampler's records of one spool. */
#ifndef GPUGAP_IMPORT_SPOOL_SAMPLES_H
#define GPUGAP_IMPORT_SPOOL_SAMPLES_H

#include "kernel_time.h"
#include "spool_extents.h"
#include "spool_sites.h"
#include "spool_unwinder.h"

struct named_stack {
    struct {
        uint64_t native, python, call;
    } key;
    struct neighbour found;
};

/* What is known of the thread that an image belongs to. */
struct imaged_thread {
    uint64_t last_copy; /* as a stack among the sites' */
    struct kernel_time kernel;
};

/* All zeros, but for the first three, is empty. */
struct spool_samples {
    struct trace *trace;
    struct symbolizer *symbolizer;
    struct spool_sites *sites;
    struct spool_unwinder unwinder;
    TABLE(struct named_stack) stacks;
    struct imaged_thread threads[SPOOL_IMAGES];
    struct spool_extents extents;
    unsigned missing; /* spool_sources */
    bool are_of_workers;
};

enum activity spool_activity(unsigned state);

/* The trace's stack for those of the spool, and the name of a system call. Any may be 0. */
struct neighbour spool_samples_stack(struct spool_samples *samples, uint64_t native,
                                     uint64_t python, uint64_t call);

void spool_samples_copy(struct spool_samples *samples, const struct spool_stack_copy *copy,
                        const char *changes, size_t size);
void spool_samples_add(struct spool_samples *samples, const struct spool_sample *record,
                       uint32_t process);

/* Adds those that still wait, notes what the sampler lacked, and releases it. */
void spool_samples_finish(struct spool_samples *samples);

#endif
