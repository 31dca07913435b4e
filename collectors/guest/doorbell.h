/* Wakes one of our threads early. Ringing never waits, so any thread may do it anywhere. */
#ifndef GPUGAP_GUEST_DOORBELL_H
#define GPUGAP_GUEST_DOORBELL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct doorbell {
    atomic_int rung;
};

/* Rung when the writer thread has work. */
extern struct doorbell writer_bell;

void doorbell_ring(struct doorbell *bell);

/* Returns whether it rang, since the last wait or within `timeout` nanoseconds. */
bool doorbell_wait(struct doorbell *bell, uint64_t timeout);

#endif
