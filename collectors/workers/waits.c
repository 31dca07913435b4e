#include "waits.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "collectors/guest/common.h"
#include "collectors/guest/sampler/peek.h"
#include "collectors/guest/sampler/proc_file.h"
#include "sockets.h"

/* Among so many of a wait's descriptors, a server has one that it serves. */
enum { MOST_DESCRIPTORS = 64 };

/* How a call names its descriptors, in its first two arguments. */
enum naming { NO_DESCRIPTOR, ONE, POLL_LIST, SELECT_SET, EPOLL };
enum timing { UNTIMED, MILLISECONDS, TIMESPEC, TIMEVAL };

static const struct waiting_call {
    const char *name;
    enum naming naming;
    enum timing timing;
    int timeout; /* the argument, from 0 */
} calls[] = {
    {"read", ONE},
    {"readv", ONE},
    {"recvfrom", ONE},
    {"recvmsg", ONE},
    {"accept", ONE},
    {"accept4", ONE},
    {"poll", POLL_LIST, MILLISECONDS, 2},
    {"ppoll", POLL_LIST, TIMESPEC, 2},
    {"select", SELECT_SET, TIMEVAL, 4},
    {"pselect6", SELECT_SET, TIMESPEC, 4},
    {"epoll_wait", EPOLL, MILLISECONDS, 3},
    {"epoll_pwait", EPOLL, MILLISECONDS, 3},
    {"epoll_pwait2", EPOLL, TIMESPEC, 3},
    {"futex", NO_DESCRIPTOR, TIMESPEC, 3},
    {NULL},
};

static const struct waiting_call *call_of(const struct blocking *blocking)
{
    const struct waiting_call *call = calls;
    while (call->name && !(blocking->call && strcmp(call->name, blocking->call) == 0))
        call++;
    return call;
}

/* A connection that is newer than the list of sockets has not been seen to be served. */
static unsigned sign_of(uint32_t tid, long descriptor)
{
    char path[64], protocol[32] = "";
    snprintf(path, sizeof path, "/proc/%u/fd/%ld", tid, descriptor);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0 ||
        !S_ISSOCK(status.stx_mode) ||
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
        !strstr(protocol, "TCP"))
        return 0;
    return socket_is_served(status.stx_ino) ? SPOOL_SERVES
           : sockets_are_known()            ? SPOOL_FETCHES
                                            : 0;
}

/* Each returns how many descriptors it found that are waited on to be read. */

static size_t list_polled(const unsigned long *arguments, int *descriptors)
{
    struct pollfd polled[MOST_DESCRIPTORS];
    size_t count = arguments[1] < MOST_DESCRIPTORS ? arguments[1] : MOST_DESCRIPTORS, found = 0;
    count = peek_some(arguments[0], polled, count * sizeof polled[0]) / sizeof polled[0];
    for (size_t i = 0; i < count; i++)
        if (polled[i].events & POLLIN)
            descriptors[found++] = polled[i].fd;
    return found;
}

static size_t list_selected(const unsigned long *arguments, int *descriptors)
{
    unsigned char set[FD_SETSIZE / 8] = {0};
    size_t end = (unsigned)arguments[0] < FD_SETSIZE ? (unsigned)arguments[0] : FD_SETSIZE,
           found = 0;
    peek_some(arguments[1], set, (end + 7) / 8);
    for (size_t at = 0; at < end && found < MOST_DESCRIPTORS; at++)
        if (set[at / 8] >> at % 8 & 1)
            descriptors[found++] = (int)at;
    return found;
}

static size_t list_registered(uint32_t tid, const unsigned long *arguments, int *descriptors)
{
    static const char key[] = "tfd:";
    char path[64], text[4096];
    snprintf(path, sizeof path, "/proc/%u/fdinfo/%u", tid, (unsigned)arguments[0]);
    size_t found = 0;
    for (const char *at = proc_file_read_once(path, text, sizeof text);
         found < MOST_DESCRIPTORS && (at = strstr(at, key)); at++)
        descriptors[found++] = (int)strtol(at + strlen(key), NULL, 10);
    return found;
}

unsigned wait_signs(uint32_t tid, const struct blocking *blocking)
{
    enum naming naming = call_of(blocking)->naming;
    int descriptors[MOST_DESCRIPTORS] = {(int)blocking->arguments[0]};
    size_t count = naming == POLL_LIST    ? list_polled(blocking->arguments, descriptors)
                   : naming == SELECT_SET ? list_selected(blocking->arguments, descriptors)
                   : naming == EPOLL      ? list_registered(tid, blocking->arguments, descriptors)
                                          : naming == ONE;
    unsigned signs = 0;
    for (size_t i = 0; i < count && !(signs & SPOOL_SERVES); i++)
        signs |= sign_of(tid, descriptors[i]);
    return signs;
}

uint64_t wait_deadline(const struct blocking *blocking, uint64_t since)
{
    const struct waiting_call *call = call_of(blocking);
    unsigned long timeout = blocking->arguments[call->timeout], operation = blocking->arguments[1];
    if (call->timing == MILLISECONDS)
        return (int)timeout > 0 ? since + (uint64_t)(int)timeout * MILLISECOND : 0;
    uint64_t parts[2];
    if (call->timing == UNTIMED || !peek(timeout, parts, sizeof parts))
        return 0;
    uint64_t time = parts[0] * SECOND + parts[1] * (call->timing == TIMEVAL ? 1000 : 1);
    if (!blocking->futex || ((int)operation & FUTEX_CMD_MASK) == FUTEX_WAIT)
        return since + time;
    /* The futex's other waits end at a moment, on one of two clocks. */
    return operation & FUTEX_CLOCK_REALTIME
               ? time
               : time + clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}
