/* Keeping a CPU busy, for programs that the sampler is tried on. */
#ifndef GPUGAP_TESTS_SPIN_H
#define GPUGAP_TESTS_SPIN_H

#include <errno.h>
#include <stdbool.h>
#include <time.h>

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Whether errno came through. */
static inline bool spin(double seconds)
{
    errno = EDOM;
    for (double end = now() + seconds; now() < end;) {
    }
    return *(volatile int *)&errno == EDOM;
}

#endif
