/* The records that only the spool of workers has, or that mean more in it. */
#ifndef GPUGAP_IMPORT_SPOOL_WORKERS_H
#define GPUGAP_IMPORT_SPOOL_WORKERS_H

#include "spool_samples.h"

struct spooled_worker {
    struct spool_worker record; /* its id is the key, with the head */
    uint32_t process;           /* NONE until it has a sample */
    struct array mappings;      /* while the unwinder has another's */
};

struct last_copies {
    uint32_t thread;
    uint64_t copy[2]; /* of it when it did not run, and when it did */
};

/* All zeros is empty. */
struct spool_workers {
    TABLE(struct spooled_worker) all;
    uint32_t current; /* + 1 */
    TABLE(struct last_copies) threads;
};

void spool_workers_turn(struct spool_workers *workers, const struct spool_worker *record,
                        struct spool_samples *samples);
void spool_workers_add(struct spool_workers *workers, const struct spool_sample *record,
                       struct spool_samples *samples);
void spool_workers_deinit(struct spool_workers *workers);

#endif
