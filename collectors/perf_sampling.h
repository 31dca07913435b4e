/* The perf event that the sampler opens, and that the command line tries out beforehand. */
#ifndef GPUGAP_PERF_SAMPLING_H
#define GPUGAP_PERF_SAMPLING_H

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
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

#endif
