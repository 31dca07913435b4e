/*
 * Preloaded by parts.py: switches a part of the collector off in every other block of a program's
 * steps, and writes each block's time to the file that SWITCH_LOG names. The part is the sampler
 * with its perf events, or the callbacks at launches if SWITCH_SUBSCRIBER gives the offset at which
 * the collector keeps its handle to CUPTI.
 */
#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void switch_block(int block);

/* Twice the number of orders so far, plus 1 if the last was to sample. */
static atomic_int order = 1, obeyed = 1;

static long kernel(long number, const long *words)
{
    static long (*next)(long, ...);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static void futex(int operation, int value, long timeout)
{
    kernel(SYS_futex, (long[6]){(long)&order, operation, value, timeout});
}

static bool is_sampler(void)
{
    static _Thread_local char name[16];
    if (!name[0])
        prctl(PR_GET_NAME, name);
    return strcmp(name, "gpugap-sampler") == 0;
}

/* The sampler's sleep between looks. Its perf events are those that this thread opened. */
static void rest(long timeout)
{
    do {
        futex(FUTEX_WAIT_PRIVATE, obeyed, obeyed & 1 ? timeout : 0);
        int next = order;
        if (next != obeyed)
            prctl(next & 1 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
        obeyed = next;
    } while (!(obeyed & 1));
}

long syscall(long number, ...)
{
    long words[6];
    va_list rest_of_call;
    va_start(rest_of_call, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest_of_call, long);
    va_end(rest_of_call);
    if (number != SYS_futex || (int)words[1] != FUTEX_WAIT_PRIVATE || !is_sampler())
        return kernel(number, words);
    rest(words[3]);
    return 0;
}

static void switch_sampler(bool on)
{
    order = (order | 1) + 1 + on;
    futex(FUTEX_WAKE_PRIVATE, 1, 0);
    while (obeyed != order)
        continue;
}

/* The program has just waited for the GPU, so no thread is in a launch. */
static void switch_launch_stacks(bool on, const char *offset)
{
    enum { DRIVER = 1, RUNTIME, CALLS = 1024 };
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    struct link_map *collector = path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!cupti || !collector)
        abort();
    int (*name_of)(int, int, const char **), (*enable)(int, void *, int, int);
    *(void **)&name_of = dlsym(cupti, "cuptiGetCallbackName");
    *(void **)&enable = dlsym(cupti, "cuptiEnableCallback");
    void *subscriber = *(void **)(collector->l_addr + strtoul(offset, NULL, 16));
    const char *name;
    int switched = 0;
    for (int domain = DRIVER; domain <= RUNTIME; domain++)
        for (int call = 1; call < CALLS; call++)
            if (name_of(domain, call, &name) == 0 && strstr(name, "Launch") &&
                !strstr(name, "HostFunc"))
                switched += enable(on, subscriber, domain, call) == 0;
    if (!switched)
        abort();
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* Block 0 begins a pass over the loop. Each pass swaps the last one's halves. */
void switch_block(int block)
{
    static FILE *log;
    static int pass;
    static bool is_on;
    static double began;
    double took = now_ms() - began;
    if (!log) {
        const char *path = getenv("SWITCH_LOG"), *first = getenv("SWITCH_PASS");
        if (!path || !first || !(log = fopen(path, "ae")))
            abort();
        pass = (int)strtol(first, NULL, 10) - 1;
    }
    if (block == 0)
        pass++;
    else
        dprintf(fileno(log), "%d %d %d %f\n", pass, block - 1, is_on, took);
    /* On, off, off, on, and so on: no period of the program's keeps step with that. */
    is_on = (__builtin_parity((unsigned)block) + pass) & 1;
    const char *subscriber = getenv("SWITCH_SUBSCRIBER");
    if (subscriber)
        switch_launch_stacks(is_on, subscriber);
    else
        switch_sampler(is_on);
    began = now_ms();
}
