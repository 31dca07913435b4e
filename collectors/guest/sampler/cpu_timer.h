/*
 * Where perf events are refused: the stack of a running thread, copied by the thread itself when a
 * timer on its own CPU clock expires. The kernel raises that signal only as the thread returns to
 * its own code, so no system call is interrupted but a wait in io_uring; the command line allows
 * the timer only where there can be none, or when asked. The signal is the one with which glibc
 * spreads setuid to all threads: a program cannot handle, block or wait for it, and so never meets
 * it.
 */
#ifndef GPUGAP_SAMPLER_CPU_TIMER_H
#define GPUGAP_SAMPLER_CPU_TIMER_H

#include "proc_file.h"
#include "stack_copy.h"

/* All zeros is closed. */
struct cpu_timer {
    bool is_open, is_armed;
    int id;
    uint32_t tid, slot;
    struct proc_file status;
};

/* `slot` is below SPOOL_IMAGES, and no other open timer's. */
bool cpu_timer_open(struct cpu_timer *timer, uint32_t tid, uint32_t slot);
void cpu_timer_close(struct cpu_timer *timer);

/* Takes the sample, if there is one. Its words last until the timer is next armed. */
bool cpu_timer_take(struct cpu_timer *timer, uint64_t *time, struct stack_top *top);

/*
 * Asks for the next, at the kernel's first tick after that much more CPU time; or, if the thread
 * cannot safely take the signal, withdraws and returns false.
 */
bool cpu_timer_arm(struct cpu_timer *timer, uint64_t cpu_time);

/* A thread's CPU clock, as pthread_getcpuclockid would give it for a pthread_t sure to be alive. */
static inline int cpu_clock_of(uint32_t tid)
{
    enum { THREAD_SCHEDULER_CLOCK = 6 };
    return (int)(~tid << 3 | THREAD_SCHEDULER_CLOCK);
}

#endif
