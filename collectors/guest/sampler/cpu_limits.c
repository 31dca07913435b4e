#include "cpu_limits.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "collectors/guest/settings.h"
#include "cpu_quota.h"
#include "proc_file.h"
#include "sample_log.h"

/* A quota that throttled the group this lately is taken for the reason. */
#define THROTTLE_MEMORY (500 * MILLISECOND)

static struct {
    struct proc_file statistics; /* of the group with the tightest quota */
    unsigned long hundredths;    /* of a CPU, that it allows */
    unsigned long throttles;
    uint64_t last_throttle;
    long online;
} limits;

static unsigned long count_throttles(void)
{
    static const char key[] = "nr_throttled ";
    char text[1024];
    proc_file_read(&limits.statistics, text, sizeof text);
    const char *found = strstr(text, key);
    return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

void cpu_limits_init(void)
{
    struct cpu_quota quota = cpu_quota_of("/proc/self");
    limits.hundredths = quota.hundredths;
    if (quota.hundredths)
        proc_file_open(&limits.statistics, "%s/cpu.stat", quota.folder);
    limits.throttles = count_throttles();
    if (!(settings.avoided_sources & SPOOL_SOURCE_EXTRAS))
        limits.online = sysconf(_SC_NPROCESSORS_ONLN);
}

void cpu_limits_deinit(void)
{
    proc_file_close(&limits.statistics);
    memset(&limits, 0, sizeof limits);
}

uint64_t cpu_limits_explain(uint32_t tid)
{
    char text[64];
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    unsigned long throttles = count_throttles();
    if (throttles != limits.throttles)
        limits.last_throttle = now;
    limits.throttles = throttles;
    cpu_set_t allowed;
    if (limits.last_throttle && now - limits.last_throttle < THROTTLE_MEMORY)
        snprintf(text, sizeof text, "a cgroup quota of %lu.%02lu CPUs", limits.hundredths / 100,
                 limits.hundredths % 100);
    else if (limits.online && sched_getaffinity((pid_t)tid, sizeof allowed, &allowed) == 0 &&
             CPU_COUNT(&allowed) < limits.online)
        snprintf(text, sizeof text, "an affinity mask of %d of the %ld CPUs", CPU_COUNT(&allowed),
                 limits.online);
    else
        return 0;
    return sample_log_string(text);
}
