#include "settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "collectors/call_counts.h"
#include "collectors/paused_job.h"
#include "common.h"
#include "sampler/proc_file.h"

struct settings settings;

static uint64_t number(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    if (!text || text[0] < '0' || text[0] > '9')
        return otherwise;
    return strtoull(text, NULL, 10);
}

static void read_path(const char *variable, char *path, size_t size)
{
    const char *text = getenv(variable);
    if (text && strlen(text) < size)
        memcpy(path, text, strlen(text) + 1);
}

void settings_read(void)
{
    read_path(JOB_ENV_FOLDER, settings.job, sizeof settings.job);
    read_path(SPOOL_ENV_FOLDER, settings.folder, sizeof settings.folder);
    read_path(COUNTS_ENV_CALLS, settings.counted_calls, sizeof settings.counted_calls);
    settings.from = settings_record_on_request() ? JOB_NO_START : number(SPOOL_ENV_FROM, 0);
    settings.until = number(SPOOL_ENV_UNTIL, UINT64_MAX);
    settings.has_duration = settings.until != UINT64_MAX;
    settings.max_bytes = number(SPOOL_ENV_MAX_BYTES, UINT64_MAX);
    settings.piece_bytes = number(SPOOL_ENV_PIECE_BYTES, 0);
    settings.watch_patience = number(SPOOL_ENV_WATCH, 0);
    settings.device_buffers = number(SPOOL_ENV_DEVICE_BUFFERS, 0);
    settings.sample_rate = (uint32_t)number(SPOOL_ENV_SAMPLE_RATE, 0);
    settings.avoided_sources = (uint32_t)number(SPOOL_ENV_AVOID, 0);
    settings.tried_filters = (uint32_t)number(SPOOL_ENV_FILTERS, 0);
    settings.cpu_timer = number(SPOOL_ENV_CPU_TIMER, 0) != 0;
    settings.graph_nodes = number(SPOOL_ENV_GRAPH_NODES, 0) != 0;
    settings.call_sites = number(SPOOL_ENV_NO_SITES, 0) == 0;
}

bool settings_stop_requested(void)
{
    char stop_file[PATH_MAX];
    snprintf(stop_file, sizeof stop_file, "%s/" SPOOL_STOP_FILE, settings.folder);
    struct stat status;
    return stat(stop_file, &status) == 0 ||
           (stat(settings.folder, &status) != 0 && errno == ENOENT);
}

/* From the first of them that holds a number; else -1. */
static int32_t first_number(const char *const *variables)
{
    for (; *variables; variables++)
        if (number(*variables, UINT64_MAX) <= INT32_MAX)
            return (int32_t)number(*variables, 0);
    return -1;
}

void settings_read_process(void)
{
    static const char *const ranks[] = {SPOOL_RANK_VARIABLES, NULL}, *const sizes[] = {
                                                                         SPOOL_SIZE_VARIABLES,
                                                                         NULL};
    settings.cuda_start = clock_ns(CLOCK_REALTIME);
    proc_file_read_once("/proc/sys/kernel/hostname", settings.host, sizeof settings.host);
    settings.host[strcspn(settings.host, "\n")] = '\0';
    settings.rank = first_number(ranks);
    settings.job_size = first_number(sizes);
}
