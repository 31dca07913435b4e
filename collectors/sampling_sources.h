/* What is lost without each of the sampler's sources, in the words of reports and of doctor. */
#ifndef GPUGAP_SAMPLING_SOURCES_H
#define GPUGAP_SAMPLING_SOURCES_H

#include "spool_format.h"

static const struct sampling_source {
    enum spool_source bit;
    const char *code, *name, *loss, *remedy;
} sampling_sources[] = {
    {SPOOL_SOURCE_PERF, "no-perf-events", "perf events",
     "running native code is seen less often, and in a Python program not at all",
     "on x86-64, set kernel.perf_event_paranoid to 2 or less, and in Docker pass --cap-add "
     "PERFMON"},
    {SPOOL_SOURCE_TIMER, "no-cpu-timer", "a CPU timer",
     "without perf events, running code has no stack",
     "allow those; or, on Linux 5.9 and x86-64, pass --cpu-timer if the program does not use "
     "io_uring"},
    {SPOOL_SOURCE_MEMORY, "no-memory-reads", "process_vm_readv", "samples have no stacks",
     "allow it and mincore in the seccomp profile, or in Docker pass --cap-add SYS_PTRACE"},
    {SPOOL_SOURCE_SYSCALL, "no-syscall-file", "/proc/PID/syscall",
     "what a blocked thread waits for is unseen",
     "run outside a sandbox such as gVisor, and without set-user-ID"},
    {SPOOL_SOURCE_SCHEDSTAT, "no-schedstat-file", "/proc/PID/schedstat",
     "a wait for a CPU counts as running",
     "run outside a sandbox such as gVisor, on a kernel with CONFIG_SCHED_INFO"},
    {SPOOL_SOURCE_PYTHON, "unknown-python", "this Python's layout", "samples have no Python frames",
     "use CPython 3.10 to 3.15, or a free-threaded 3.13 or 3.14"},
    {SPOOL_SOURCE_WORKERS, "no-worker-samples", "leave to read the run's other processes",
     "a wait is not followed into workers, and requests are a guess",
     "set kernel.yama.ptrace_scope to 1 or less, run the program as the same user, or in Docker "
     "pass --cap-add SYS_PTRACE; gpugap.trace() needs a scope of 0, and 'gpugap run' does not"},
    {0},
};

#endif
