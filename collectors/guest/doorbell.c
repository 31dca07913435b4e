#include "doorbell.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

struct doorbell writer_bell;

void doorbell_ring(struct doorbell *bell)
{
    if (atomic_exchange(&bell->rung, 1) == 0) {
        int saved = errno;
        syscall(SYS_futex, &bell->rung, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
        errno = saved;
    }
}

bool doorbell_wait(struct doorbell *bell, uint64_t timeout)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + timeout;
    while (atomic_exchange(&bell->rung, 0) == 0) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now >= deadline)
            return false;
        struct timespec left = {(time_t)((deadline - now) / SECOND),
                                (long)((deadline - now) % SECOND)};
        syscall(SYS_futex, &bell->rung, FUTEX_WAIT_PRIVATE, 0, &left, NULL, 0);
    }
    return true;
}
