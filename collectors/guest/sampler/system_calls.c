#include "system_calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct system_call {
    long number;
    const char *name;
    enum spool_state state;
    /* Arguments, from 1: a descriptor that may be a file's, a count of descriptors, open's flags.
     */
    uint8_t descriptor, count, flags;
};

#define CALL(name, state) SYS_##name, #name, SPOOL_##state
/* clang-format off */
static const struct system_call calls[] = {
    {CALL(futex, LOCKED)}, {CALL(wait4, LOCKED)}, {CALL(waitid, LOCKED)}, {CALL(flock, LOCKED)},
    {CALL(semop, LOCKED)}, {CALL(semtimedop, LOCKED)}, {CALL(rt_sigtimedwait, LOCKED)},
    {CALL(nanosleep, SLEEPING)}, {CALL(clock_nanosleep, SLEEPING)}, {CALL(rt_sigsuspend, SLEEPING)},
    {CALL(read, READS_PEER), 1}, {CALL(readv, READS_PEER), 1},
    {CALL(recvfrom, READS_PEER)}, {CALL(recvmsg, READS_PEER)}, {CALL(recvmmsg, READS_PEER)},
    {CALL(accept, READS_PEER)}, {CALL(accept4, READS_PEER)}, {CALL(connect, READS_PEER)},
    {CALL(msgrcv, READS_PEER)}, {CALL(mq_timedreceive, READS_PEER)},
    {CALL(ppoll, READS_PEER), 0, 2}, {CALL(pselect6, READS_PEER), 0, 1},
    {CALL(epoll_pwait, READS_PEER)},
    {CALL(write, WRITES_PEER), 1}, {CALL(writev, WRITES_PEER), 1},
    {CALL(sendto, WRITES_PEER)}, {CALL(sendmsg, WRITES_PEER)}, {CALL(sendfile, WRITES_PEER), 1},
    {CALL(sendmmsg, WRITES_PEER)}, {CALL(msgsnd, WRITES_PEER)}, {CALL(mq_timedsend, WRITES_PEER)},
    {CALL(pread64, READS_FILE)}, {CALL(preadv, READS_FILE)}, {CALL(preadv2, READS_FILE)},
    {CALL(openat, READS_FILE), 0, 0, 3}, {CALL(newfstatat, READS_FILE)}, {CALL(fstat, READS_FILE)},
    {CALL(statx, READS_FILE)}, {CALL(getdents64, READS_FILE)}, {CALL(faccessat, READS_FILE)},
    {CALL(readahead, READS_FILE)}, {CALL(io_getevents, READS_FILE)},
    {CALL(io_pgetevents, READS_FILE)}, {CALL(readlinkat, READS_FILE)},
    {CALL(pwrite64, WRITES_FILE)}, {CALL(pwritev, WRITES_FILE)}, {CALL(pwritev2, WRITES_FILE)},
    {CALL(fsync, WRITES_FILE)}, {CALL(fdatasync, WRITES_FILE)}, {CALL(msync, WRITES_FILE)},
    {CALL(sync, WRITES_FILE)}, {CALL(syncfs, WRITES_FILE)}, {CALL(sync_file_range, WRITES_FILE)},
    {CALL(close, WRITES_FILE)}, {CALL(ftruncate, WRITES_FILE)}, {CALL(fallocate, WRITES_FILE)},
    {CALL(renameat, WRITES_FILE)}, {CALL(renameat2, WRITES_FILE)}, {CALL(unlinkat, WRITES_FILE)},
    {CALL(mkdirat, WRITES_FILE)}, {CALL(copy_file_range, WRITES_FILE)},
#ifdef SYS_poll
    {CALL(poll, READS_PEER), 0, 2}, {CALL(select, READS_PEER), 0, 1}, {CALL(epoll_wait, READS_PEER)},
    {CALL(pause, SLEEPING)}, {CALL(open, READS_FILE), 0, 0, 2}, {CALL(stat, READS_FILE)},
    {CALL(lstat, READS_FILE)}, {CALL(access, READS_FILE)}, {CALL(rename, WRITES_FILE)},
    {CALL(unlink, WRITES_FILE)}, {CALL(mkdir, WRITES_FILE)}, {CALL(vfork, BLOCKED)},
#endif
    {CALL(ioctl, BLOCKED)}, {CALL(fcntl, BLOCKED)}, {CALL(mmap, BLOCKED)}, {CALL(munmap, BLOCKED)},
    {CALL(madvise, BLOCKED)}, {CALL(clone, BLOCKED)},
    /* These have the same numbers on every architecture, and older headers lack them. */
    {426, "io_uring_enter", SPOOL_READS_PEER}, {435, "clone3", SPOOL_BLOCKED},
    {437, "openat2", SPOOL_READS_FILE}, {439, "faccessat2", SPOOL_READS_FILE},
    {441, "epoll_pwait2", SPOOL_READS_PEER}, {449, "futex_waitv", SPOOL_LOCKED},
    {455, "futex_wait", SPOOL_LOCKED},
    {-1, "page fault", SPOOL_READS_FILE},
};
/* clang-format on */

/* The type is asked of the kernel's cache alone: a network file system must not be made to sync. */
static int is_file(uint32_t tid, unsigned long descriptor)
{
    if (!tid)
        return false;
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", tid, (unsigned)descriptor);
    struct statx status;
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
           (S_ISREG(status.stx_mode) || S_ISBLK(status.stx_mode));
}

static enum spool_state state_in(const struct system_call *call, uint32_t tid,
                                 const unsigned long *arguments)
{
    if (call->count && (unsigned)arguments[call->count - 1] == 0)
        return SPOOL_SLEEPING;
    if (call->flags && (arguments[call->flags - 1] & O_ACCMODE) != O_RDONLY)
        return SPOOL_WRITES_FILE;
    if (call->descriptor && is_file(tid, arguments[call->descriptor - 1]))
        return call->state == SPOOL_READS_PEER ? SPOOL_READS_FILE : SPOOL_WRITES_FILE;
    return call->state;
}

/* "running"; or the call's number, its six arguments unless that is -1, and the two registers. */
struct blocking system_call_of(uint32_t tid, const char *line)
{
    char *at;
    long number = strtol(line, &at, 10);
    if (at == line)
        return (struct blocking){.state = SPOOL_RUNNING};
    unsigned long values[8] = {0};
    for (size_t i = number < 0 ? 6 : 0; i < 8; i++)
        values[i] = strtoul(at, &at, 16);
    struct blocking blocking = {SPOOL_BLOCKED, NULL,      number == SYS_futex ? values[0] : 0,
                                values[6],     values[7], number};
    memcpy(blocking.arguments, values, sizeof blocking.arguments);
    /* A main thread that has ended stays, with no registers, until the others end. */
    if (!blocking.sp)
        return blocking;
    for (size_t i = 0; i < sizeof calls / sizeof calls[0] && !blocking.call; i++)
        if (calls[i].number == number) {
            blocking.call = calls[i].name;
            blocking.state = state_in(&calls[i], tid, values);
        }
    return blocking;
}
