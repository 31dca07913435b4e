/*
 * Preloaded, it gives a test and all its processes a clock of their own. That clock stands still
 * while any of their threads has work to do, and jumps to the next deadline when all of them wait.
 * So a long wait costs little, and a busy machine changes no order of events.
 *
 * OWN_CLOCK names a file of zeros that they share, and OWN_CLOCK_ROOT the test's process. All here
 * may run in a signal handler.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WAITERS = 1000, READING_NS = 100, LEAST_JUMP_NS = 5000000, SECOND = 1000000000 };
static const struct timespec nap = {0, 1000000};

static struct shared {
    _Atomic int64_t elapsed, epoch;
    _Atomic int64_t events; /* waits that have begun or ended */
    struct waiter {
        _Atomic int tid, pid;
        _Atomic int64_t deadline;    /* 0 outside a wait */
        _Atomic int64_t slept_after; /* the events before its last nap that nothing ended */
    } waiters[MOST_WAITERS];
} * shared;

static long (*real_syscall)(long, ...);
static int root;

void own_clock_join(const char *path, int root_pid);

void own_clock_join(const char *path, int root_pid)
{
    if (shared)
        munmap(shared, sizeof *shared);
    int file = open(path, O_RDWR);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED)
        abort();
    root = root_pid;
    atomic_compare_exchange_strong(&shared->epoch, &(int64_t){0}, (int64_t)time(NULL) * SECOND);
}

/* Other libraries' constructors may come first. */
__attribute__((constructor)) static void begin(void)
{
    if (real_syscall)
        return;
    *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    const char *path = getenv("OWN_CLOCK"), *pid = getenv("OWN_CLOCK_ROOT");
    if (path && pid)
        own_clock_join(path, (int)strtol(pid, NULL, 10));
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    begin();
    if (!shared || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC))
        return (int)real_syscall(SYS_clock_gettime, clock, time);
    int64_t now = atomic_fetch_add(&shared->elapsed, READING_NS) + atomic_load(&shared->epoch);
    *time = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}

static struct waiter *find_waiter(int tid)
{
    struct waiter *waiter = shared->waiters;
    while (waiter->tid && waiter->tid != tid)
        waiter++;
    return waiter;
}

static char *read_entry(int pid, int tid, const char *name, char *text, size_t size)
{
    snprintf(text, size, "/proc/%d/task/%d/%s", pid, tid, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static bool process_rests(int pid, int64_t *next);

static bool thread_rests(int pid, int tid, int64_t *next)
{
    char text[512];
    const struct waiter *waiter = find_waiter(tid);
    int64_t deadline = waiter->deadline;
    const char *state = strrchr(read_entry(pid, tid, "stat", text, sizeof text), ')');
    bool can_go_on = state && strchr("RSD", state[2]);
    /* One that is ready may only be between two naps, or may have been woken. */
    bool only_naps = deadline && waiter->slept_after == shared->events;
    if (can_go_on && ((deadline && deadline <= shared->elapsed) || (state[2] != 'S' && !only_naps)))
        return false;
    if (can_go_on && deadline && deadline < *next)
        *next = deadline;
    for (char *at = read_entry(pid, tid, "children", text, sizeof text); *at; at += *at != '\0')
        if (!process_rests((int)strtol(at, &at, 10), next))
            return false;
    return true;
}

/* With all below it. `*next` is lowered to their first deadline. */
static bool process_rests(int pid, int64_t *next)
{
    _Alignas(struct dirent64) char entries[1024];
    snprintf(entries, sizeof entries, "/proc/%d/task", pid);
    int folder = open(entries, O_RDONLY | O_CLOEXEC);
    bool rests = true;
    for (ssize_t size; rests && (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (const struct dirent64 *entry = (void *)entries;
             rests && (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen))
            rests = entry->d_name[0] == '.' ||
                    thread_rests(pid, (int)strtol(entry->d_name, NULL, 10), next);
    close(folder);
    return rests;
}

/* Only the waiter that is due first jumps. A process that has lost its parent is found by its
 * waits. */
static void jump_if_all_rest(int64_t deadline)
{
    int64_t events = shared->events, now = shared->elapsed, next = deadline;
    bool rest = process_rests(root, &next);
    for (struct waiter *waiter = shared->waiters; rest && next == deadline && waiter->tid; waiter++)
        if (waiter->deadline)
            rest = process_rests(waiter->pid, &next);
    if (rest && next == deadline && shared->events == events &&
        shared->elapsed - now < LEAST_JUMP_NS)
        shared->elapsed += deadline - now > LEAST_JUMP_NS ? deadline - now : LEAST_JUMP_NS;
}

/* Makes the system call, whose arguments hold `nap`, until it ends otherwise or the time is up. */
static long wait_in(int64_t timeout, int expired, long number, const long *arguments,
                    struct timespec *slice)
{
    int tid = (int)real_syscall(SYS_gettid);
    struct waiter *own = find_waiter(tid);
    while (own->tid != tid && !atomic_compare_exchange_strong(&own->tid, &(int){0}, tid))
        own = find_waiter(tid);
    own->pid = getpid();
    int64_t deadline = shared->elapsed + timeout, outer = atomic_exchange(&own->deadline, deadline);
    long result;
    shared->events++;
    for (int round = 1;; round++) {
        int64_t events = shared->events;
        *slice = shared->elapsed < deadline ? nap : (struct timespec){0};
        result = real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], 0, 0);
        bool has_expired = expired ? result < 0 && errno == expired : result == 0;
        if (!has_expired || shared->elapsed >= deadline)
            break;
        own->slept_after = events;
        /* Whoever is due later looks seldom, in case those before it have died or been stopped. */
        bool is_first = true;
        for (const struct waiter *other = shared->waiters; other->tid; other++)
            is_first &= other->deadline <= shared->elapsed || other->deadline >= deadline;
        if (is_first || round % 16 == 0)
            jump_if_all_rest(deadline);
    }
    own->deadline = outer;
    shared->events++;
    return result;
}

static int64_t length_of(const struct timespec *time)
{
    return time->tv_sec * SECOND + time->tv_nsec;
}

int nanosleep(const struct timespec *length, struct timespec *left)
{
    struct timespec slice;
    if (left)
        *left = (struct timespec){0};
    return (int)wait_in(length_of(length), 0, SYS_nanosleep, (long[4]){(long)&slice}, &slice);
}

int usleep(useconds_t length)
{
    return nanosleep(&(struct timespec){length / 1000000, length % 1000000 * 1000L}, NULL);
}

int poll(struct pollfd *sources, nfds_t count, int milliseconds)
{
    struct timespec slice;
    if (milliseconds < 0)
        return ppoll(sources, count, NULL, NULL);
    return (int)wait_in(milliseconds * INT64_C(1000000), 0, SYS_ppoll,
                        (long[4]){(long)sources, (long)count, (long)&slice}, &slice);
}

int sigtimedwait(const sigset_t *wanted, siginfo_t *info, const struct timespec *timeout)
{
    struct timespec slice;
    return (int)wait_in(length_of(timeout), EAGAIN, SYS_rt_sigtimedwait,
                        (long[4]){(long)wanted, (long)info, (long)&slice, _NSIG / 8}, &slice);
}

/* No time passes on this clock while a thread waits for a CPU, so its schedstat must show none. */
static void hide_cpu_wait(int file, char *text, long length)
{
    char link[40], path[64] = "";
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", file);
    char *space = memchr(text, ' ', (size_t)length);
    if (!space || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/schedstat"))
        return;
    for (char *digit = space + 1; digit < text + length && *digit != ' '; digit++)
        *digit = '0';
}

long syscall(long number, ...)
{
    begin();
    union {
        long numbers[6];
        const struct timespec *times[6];
        char *texts[6];
    } given;
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        given.numbers[i] = va_arg(arguments, long);
    va_end(arguments);
    const long *words = given.numbers;
    struct timespec slice;
    if (number == SYS_futex && (int)words[1] == FUTEX_WAIT_PRIVATE && given.times[3])
        return wait_in(length_of(given.times[3]), ETIMEDOUT, number,
                       (long[4]){words[0], words[1], words[2], (long)&slice}, &slice);
    long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_pread64 && result > 0)
        hide_cpu_wait((int)words[0], given.texts[1], result);
    return result;
}
