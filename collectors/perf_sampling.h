/* The sampler's ways to the stack of a running thread, which the command line tries out too. */
#ifndef GPUGAP_PERF_SAMPLING_H
#define GPUGAP_PERF_SAMPLING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { PERF_STACK_BYTES = 16 << 10 };

/* What a period counts. Few users may sample a thread while it is in the kernel. */
enum perf_clock { PERF_ALL_TIME, PERF_USER_TIME, PERF_FAULTS };

/* Copies a thread's registers and the top of its stack once a period. Returns a descriptor, or -1.
 */
static inline int perf_sampling_open(pid_t tid, uint64_t period, enum perf_clock clock)
{
#ifdef __x86_64__
    enum { BP = 6, SP = 7, IP = 8 };
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = clock == PERF_FAULTS ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = 1 << BP | 1 << SP | 1 << IP,
        .sample_stack_user = PERF_STACK_BYTES,
        .exclude_kernel = clock != PERF_ALL_TIME,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_REALTIME};
    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
#else
    (void)tid, (void)period, (void)clock;
    return -1;
#endif
}

/* From Linux 5.9, x86-64 has POSIX_CPU_TIMERS_TASK_WORK: they expire on the way out of the kernel.
 */
static inline bool cpu_timers_interrupt_nothing(void)
{
    struct utsname system;
    char *rest = NULL;
    long major = uname(&system) == 0 ? strtol(system.release, &rest, 10) : 0;
    return major >= 5 && (major > 5 || strtol(rest + 1, NULL, 10) >= 9) &&
           strcmp(system.machine, "x86_64") == 0;
}

#endif
