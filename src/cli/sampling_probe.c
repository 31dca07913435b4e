#include "sampling_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "collectors/disk_room.h"
#include "collectors/perf_sampling.h"
#include "collectors/seccomp.h"
#include "collectors/spool_format.h"
#include "src/base/units.h"

static bool is_readable(const char *path)
{
    char byte;
    return read(open(path, O_RDONLY), &byte, 1) == 1;
}

/* Only whether they are fatal matters. */
static bool try_extras(void)
{
    prctl(PR_SET_NAME, "gpugap");
    prctl(PR_SET_TIMERSLACK, 1);
    statx(AT_FDCWD, "/", AT_STATX_DONT_SYNC, STATX_TYPE, &(struct statx){0});
    sched_getaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){0});
    unlink("");
    disk_room("/");
    return true;
}

/* A fork has its variables at the same addresses. */
static bool try_reading_child(void)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0)
        _exit(close(ends[1]) != 0 || read(ends[0], ends, 1) != 0);
    struct iovec piece = {ends, sizeof ends[0]};
    bool is_read = child > 0 && process_vm_readv(child, &piece, 1, &piece, 1, 0) > 0;
    if (child > 0 && close(ends[1]) == 0)
        waitpid(child, NULL, 0);
    return is_read;
}

static bool try_source(unsigned source)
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
    case SPOOL_SOURCE_WORKERS:
        return try_reading_child();
    case SPOOL_SOURCE_SOCKETS:
        getxattr("/", "system.sockprotoname", NULL, 0);
        return socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG) >= 0;
    case SPOOL_SOURCE_EXTRAS:
        return try_extras();
    default:
        return syscall(CLOSE_RANGE, INT_MAX, INT_MAX, 0) == 0;
    }
}

static void give_up(int number)
{
    _exit(number);
}

/* Returns the child's wait status, which is 0 if `attempt` returned true. */
static int try_apart(bool (*attempt)(unsigned), unsigned argument)
{
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSYS, give_up);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(!attempt(argument));
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    signal(SIGCHLD, on_child);
    return status;
}

struct sampling_probe probe_sampling(void)
{
    static const enum spool_source sources[] = {
        SPOOL_SOURCE_MEMORY, SPOOL_SOURCE_SYSCALL,   SPOOL_SOURCE_SCHEDSTAT,
        SPOOL_SOURCE_PERF,   SPOOL_SOURCE_OWN_FILES, SPOOL_SOURCE_TIMER,
        SPOOL_SOURCE_EXTRAS, SPOOL_SOURCE_SOCKETS,   SPOOL_SOURCE_WORKERS};
    struct sampling_probe probe = {0};
    for (size_t i = 0; i < sizeof sources / sizeof sources[0]; i++) {
        int status = try_apart(try_source, sources[i]);
        probe.missing |= status ? sources[i] : 0;
        probe.fatal |= !WIFEXITED(status) || WEXITSTATUS(status) == SIGSYS ? sources[i] : 0;
    }
    return probe;
}

/* With no parameters, a kernel that allows rings answers EFAULT and makes none. */
static bool try_io_uring(unsigned entries)
{
    enum { IO_URING_SETUP = 425 };
    return syscall(IO_URING_SETUP, entries, NULL) >= 0 || (errno != EPERM && errno != ENOSYS);
}

bool io_uring_is_allowed(void)
{
    int status = try_apart(try_io_uring, 1);
    return status == 0 || status == -1;
}

long count_seccomp_filters(void)
{
    char status[SECCOMP_STATUS_BYTES] = "";
    int descriptor = open(SECCOMP_STATUS_FILE, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    bool is_read = read(descriptor, status, sizeof status - 1) > 0;
    close(descriptor);
    return is_read ? seccomp_filter_count(status) : -1;
}
