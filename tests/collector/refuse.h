/* A seccomp filter against one system call. */
#ifndef GPUGAP_TESTS_REFUSE_H
#define GPUGAP_TESTS_REFUSE_H

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAMED(call)       \
    {                     \
#call, SYS_##call \
    }

/* `how` is "kill" or "errno". The filter holds for all threads. */
static inline void refuse(const char *how, const char *name)
{
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {NAMED(perf_event_open),   NAMED(process_vm_readv), NAMED(timer_create),
                 NAMED(close_range),       NAMED(io_uring_setup),   NAMED(statx),
                 NAMED(sched_getaffinity), NAMED(unshare),          NAMED(socket)};
    size_t row = 0;
    while (strcmp(calls[row].name, name) != 0)
        if (++row == sizeof calls / sizeof calls[0])
            abort();
    unsigned action =
        strcmp(how, "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[row].number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){4, steps}) != 0)
        abort();
}

#endif
