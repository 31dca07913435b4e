/*
 * How far apart two ranks' clocks are, by their calls on one channel. A collective ends at the same
 * moment on all its ranks, and a receive that waits ends one transfer after its send starts. One
 * trace may start some calls after the other. The right pairing is then the one whose distances
 * agree best, since no two steps take quite the same time.
 */
#ifndef GPUGAP_ANALYZERS_PAIRING_H
#define GPUGAP_ANALYZERS_PAIRING_H

#include "line_ups.h"

/* On four GPUs of one host, ends were 14 us apart at the median, and 90% were within 0.3 ms. */
#define LEAST_TOLERANCE (20 * MICROSECOND)
#define MOST_TOLERANCE MILLISECOND

struct seats {
    const struct job *job;
    const struct line_up *line_up;
    const struct seat *one, *other; /* for messages, the sender and the receiver */
    int64_t transfer;               /* likewise, the least that one takes */
};

struct clock_fit {
    bool is_found;
    int64_t offset; /* to add to the other's times; for messages, the least that will do */
    int64_t width;  /* of the third of the distances that lie closest */
};

struct clock_fit fit_seats(const struct seats *seats);

#endif
