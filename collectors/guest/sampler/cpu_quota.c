/* The files are described in the kernel's cgroup-v2.rst and sched-bwc.rst. */
#include "cpu_quota.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proc_file.h"

static const char *read_once(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return proc_file_read_once(path, text, size);
}

static void consider_group(struct cpu_quota *tightest, const char *folder)
{
    char text[64], *rest;
    long quota = strtol(read_once(folder, "cpu.max", text, sizeof text), &rest, 10);
    long period = strtol(rest, NULL, 10);
    if (!text[0]) {
        quota = strtol(read_once(folder, "cpu.cfs_quota_us", text, sizeof text), NULL, 10);
        period = strtol(read_once(folder, "cpu.cfs_period_us", text, sizeof text), NULL, 10);
    }
    unsigned long hundredths = quota > 0 && period > 0 ? (unsigned long)(quota * 100 / period) : 0;
    if (hundredths && (!tightest->hundredths || hundredths < tightest->hundredths)) {
        tightest->hundredths = hundredths;
        snprintf(tightest->folder, sizeof tightest->folder, "%s", folder);
    }
}

/* The quota may be on any group above its own; in a container, the path's start may be cut off. */
static void consider_groups(struct cpu_quota *tightest, const char *mount_name, const char *path)
{
    char folder[sizeof tightest->folder];
    int mount_length = snprintf(folder, sizeof folder / 2, "/sys/fs/cgroup/%s", mount_name);
    if (mount_length >= (int)sizeof folder / 2)
        return;
    snprintf(folder + mount_length, sizeof folder / 2, "%s/", path);
    while (strlen(folder) > (size_t)mount_length) {
        *strrchr(folder, '/') = '\0';
        consider_group(tightest, folder);
    }
}

/* "ID:CONTROLLERS:PATH". Version 1 lists its controllers in any order, and version 2 lists none. */
static void consider_line(struct cpu_quota *tightest, char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line)
        return;
    char listed[256];
    snprintf(listed, sizeof listed, ",%s,", controllers);
    if (!controllers[0] || strstr(listed, ",cpu,"))
        consider_groups(tightest, controllers, line);
    if (strstr(listed, ",cpu,")) {
        consider_groups(tightest, "cpu", line);
        consider_groups(tightest, "cpu,cpuacct", line);
    }
}

struct cpu_quota cpu_quota_of(const char *process)
{
    struct cpu_quota tightest = {0};
    char groups[4096];
    read_once(process, "cgroup", groups, sizeof groups);
    for (char *rest = groups; rest;)
        consider_line(&tightest, strsep(&rest, "\n"));
    return tightest;
}
