#include "cpu_timer.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <ucontext.h>

#include "collectors/guest/common.h"
#include "collectors/guest/sandbox.h"
#include "collectors/perf_sampling.h"
#include "collectors/seccomp.h"
#include "collectors/spool_format.h"
#include "peek.h"
#include "signal_stack.h"

enum { SIGNAL = 33 }; /* SIGSETXID */

/* As rt_sigaction takes it on x86-64; glibc's sigaction refuses this signal. */
struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct kernel_action of_glibc;

static struct slot {
    _Atomic uint32_t wanted_of; /* the thread that is to fill it, or 0 */
    atomic_bool is_full;
    uint64_t time;
    struct stack_top top;
    uint64_t words[PERF_STACK_BYTES / 8];
} slots[SPOOL_IMAGES];

static void on_expiry(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || (unsigned)info->si_value.sival_int >= SPOOL_IMAGES) {
        of_glibc.handler(number, info, context);
        return;
    }
    struct slot *slot = &slots[info->si_value.sival_int];
    int saved_errno = errno;
    uint32_t tid = (uint32_t)syscall(SYS_gettid);
    if (atomic_compare_exchange_strong(&slot->wanted_of, &tid, 0)) {
#ifdef __x86_64__
        const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
        slot->top = (struct stack_top){(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                                       (uintptr_t)registers[REG_RBP], slot->words};
#endif
        slot->top.count = peek_stack(tid, slot->top.sp, slot->words, sizeof slot->words) / 8;
        slot->time = clock_ns(CLOCK_REALTIME);
        slot->is_full = true;
    }
    errno = saved_errno;
}

static bool swap_action(const struct kernel_action *next, struct kernel_action *last)
{
    return syscall(SYS_rt_sigaction, SIGNAL, next, last, sizeof last->mask) == 0;
}

static bool signal_is_ours(void)
{
    struct kernel_action now;
    return swap_action(NULL, &now) && now.handler == on_expiry;
}

/* glibc has set its handler by the time that a second thread runs, and never sets it again. */
static bool take_signal(void)
{
    static bool tried;
    if (!tried && swap_action(NULL, &of_glibc) && (of_glibc.flags & SA_SIGINFO))
        swap_action(&(struct kernel_action){on_expiry, of_glibc.flags | SA_ONSTACK,
                                            of_glibc.restorer, UINT64_MAX},
                    NULL);
    tried = true;
    return signal_is_ours();
}

bool cpu_timer_open(struct cpu_timer *timer, uint32_t tid, uint32_t slot)
{
    struct sigevent event = {.sigev_value.sival_int = (int)slot,
                             .sigev_signo = SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (pid_t)tid};
    *timer = (struct cpu_timer){.tid = tid, .slot = slot};
    slots[slot].is_full = false;
    timer->is_open = take_signal() &&
                     proc_file_open(&timer->status, "/proc/self/task/%u/status", tid) &&
                     syscall(SYS_timer_create, cpu_clock_of(tid), &event, &timer->id) == 0;
    return timer->is_open;
}

void cpu_timer_close(struct cpu_timer *timer)
{
    if (timer->is_open) {
        syscall(SYS_timer_delete, timer->id);
        slots[timer->slot].wanted_of = 0;
    }
    proc_file_close(&timer->status);
    *timer = (struct cpu_timer){0};
}

bool cpu_timer_take(struct cpu_timer *timer, uint64_t *time, struct stack_top *top)
{
    struct slot *slot = &slots[timer->slot];
    if (!timer->is_open || !atomic_exchange(&slot->is_full, false))
        return false;
    timer->is_armed = false;
    *time = slot->time;
    *top = slot->top;
    return true;
}

/*
 * A runtime that makes its own system calls can block it, and might find it pending. The handler's
 * calls fall under the thread's own seccomp filters.
 */
static bool thread_takes_signal(const struct cpu_timer *timer)
{
    static const char key[] = "\nSigBlk:";
    char text[SECCOMP_STATUS_BYTES];
    const char *mask = proc_file_read(&timer->status, text, sizeof text) ? strstr(text, key) : NULL;
    return mask && !(strtoull(mask + strlen(key), NULL, 16) >> (SIGNAL - 1) & 1) &&
           sandbox_status_is_known(text);
}

bool cpu_timer_arm(struct cpu_timer *timer, uint64_t cpu_time)
{
    if (!timer->is_open)
        return false;
    bool may =
        signal_is_ours() && signal_stack_is_provided(timer->tid) && thread_takes_signal(timer);
    if (may == timer->is_armed)
        return may;
    uint64_t wait = may ? cpu_time : 0;
    struct itimerspec once = {.it_value = {(time_t)(wait / SECOND), (long)(wait % SECOND)}};
    slots[timer->slot].wanted_of = may ? timer->tid : 0;
    return timer->is_armed = syscall(SYS_timer_settime, timer->id, 0, &once, NULL) == 0 && may;
}
