#include "sampling_probe.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "collectors/perf_sampling.h"
#include "collectors/spool_format.h"
#include "src/base/units.h"

static bool is_readable(const char *path)
{
    char byte;
    return read(open(path, O_RDONLY), &byte, 1) == 1;
}

static bool try_source(enum spool_source source)
{
    enum { CLOSE_RANGE = 436 };
    struct iovec piece = {&source, sizeof source};
    int timer;
    switch (source) {
    case SPOOL_SOURCE_MEMORY:
        return process_vm_readv(getpid(), &piece, 1, &piece, 1, 0) > 0 &&
               mincore(NULL, 0, &(unsigned char){0}) == 0;
    case SPOOL_SOURCE_SYSCALL:
        return is_readable("/proc/self/syscall");
    case SPOOL_SOURCE_SCHEDSTAT:
        return is_readable("/proc/self/schedstat");
    case SPOOL_SOURCE_PERF:
        return perf_sampling_open(0, SECOND, PERF_USER_TIME) >= 0;
    case SPOOL_SOURCE_TIMER:
        return sigaltstack(NULL, &(stack_t){0}) == 0 &&
               syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0 &&
               syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){0}, NULL) == 0 &&
               syscall(SYS_timer_delete, timer) == 0 && cpu_timers_interrupt_nothing();
    default:
        return syscall(CLOSE_RANGE, INT_MAX, INT_MAX, 0) == 0;
    }
}

static void give_up(int number)
{
    _exit(number);
}

struct sampling_probe probe_sampling(void)
{
    static const enum spool_source sources[] = {SPOOL_SOURCE_MEMORY,    SPOOL_SOURCE_SYSCALL,
                                                SPOOL_SOURCE_SCHEDSTAT, SPOOL_SOURCE_PERF,
                                                SPOOL_SOURCE_OWN_FILES, SPOOL_SOURCE_TIMER};
    struct sampling_probe probe = {0};
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < sizeof sources / sizeof sources[0]; i++) {
        pid_t child = fork();
        if (child == 0) {
            signal(SIGSYS, give_up);
            setrlimit(RLIMIT_CORE, &(struct rlimit){0});
            _exit(!try_source(sources[i]));
        }
        int status = -1;
        if (child > 0)
            waitpid(child, &status, 0);
        probe.missing |= status ? sources[i] : 0;
        probe.fatal |= !WIFEXITED(status) || WEXITSTATUS(status) == SIGSYS ? sources[i] : 0;
    }
    signal(SIGCHLD, on_child);
    return probe;
}
