#include "cpu_timer.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "collectors/cupti/common.h"
#include "collectors/perf_sampling.h"
#include "collectors/spool_format.h"

static struct slot {
    _Atomic uint32_t wanted_of; /* the thread that is to fill it, or 0 */
    atomic_bool is_full;
    uint64_t time;
    struct stack_top top;
    uint64_t words[PERF_STACK_BYTES / 8];
} slots[SPOOL_IMAGES];

/* The kernel does the copying, since the stack may end first. */
static void on_expiry(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (!info || info->si_code != SI_TIMER || (unsigned)info->si_value.sival_int >= SPOOL_IMAGES)
        return;
    struct slot *slot = &slots[info->si_value.sival_int];
    int saved_errno = errno;
    uint32_t tid = (uint32_t)syscall(SYS_gettid);
    if (atomic_compare_exchange_strong(&slot->wanted_of, &tid, 0)) {
#ifdef __x86_64__
        const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
        slot->top = (struct stack_top){(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                                       (uintptr_t)registers[REG_RBP], slot->words};
#endif
        long copied =
            syscall(SYS_process_vm_readv, tid, &(struct iovec){slot->words, sizeof slot->words}, 1,
                    &(struct iovec){(void *)slot->top.sp, sizeof slot->words}, 1, 0);
        slot->top.count = copied > 0 ? (size_t)copied / 8 : 0;
        slot->time = clock_ns(CLOCK_REALTIME);
        slot->is_full = true;
    }
    errno = saved_errno;
}

static bool signal_is_ours(void)
{
    struct sigaction now;
    return sigaction(SIGURG, NULL, &now) == 0 && now.sa_sigaction == on_expiry &&
           (now.sa_flags & SA_SIGINFO);
}

/* It is taken once at most: a program that resets it has a use for it. */
static bool take_signal(void)
{
    static bool tried;
    struct sigaction ours = {.sa_sigaction = on_expiry, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    sigfillset(&ours.sa_mask);
    if (!tried && cpu_timers_interrupt_nothing() && sigaction(SIGURG, NULL, &old) == 0 &&
        old.sa_handler == SIG_DFL && sigaction(SIGURG, &ours, &old) == 0 &&
        old.sa_handler != SIG_DFL)
        sigaction(SIGURG, &old, NULL);
    tried = true;
    return signal_is_ours();
}

bool cpu_timer_open(struct cpu_timer *timer, uint32_t tid, uint32_t slot)
{
    struct sigevent event = {.sigev_value.sival_int = (int)slot,
                             .sigev_signo = SIGURG,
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

/* A blocked signal would stay pending, for the program's sigwait or ppoll to find. */
static bool thread_takes_signal(const struct cpu_timer *timer)
{
    static const char key[] = "\nSigBlk:";
    char text[4096];
    const char *mask = proc_file_read(&timer->status, text, sizeof text) ? strstr(text, key) : NULL;
    return mask && !(strtoull(mask + strlen(key), NULL, 16) >> (SIGURG - 1) & 1);
}

bool cpu_timer_arm(struct cpu_timer *timer, uint64_t cpu_time)
{
    if (!timer->is_open)
        return false;
    bool may = signal_is_ours() && thread_takes_signal(timer);
    if (may == timer->is_armed)
        return may;
    uint64_t wait = may ? cpu_time : 0;
    struct itimerspec once = {.it_value = {(time_t)(wait / SECOND), (long)(wait % SECOND)}};
    slots[timer->slot].wanted_of = may ? timer->tid : 0;
    return timer->is_armed = syscall(SYS_timer_settime, timer->id, 0, &once, NULL) == 0 && may;
}
