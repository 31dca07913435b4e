#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/spool_format.h"

struct settings settings;

static uint64_t number(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    if (!text || text[0] < '0' || text[0] > '9')
        return otherwise;
    return strtoull(text, NULL, 10);
}

void settings_read(void)
{
    const char *folder = getenv(SPOOL_ENV_FOLDER);
    if (folder && strlen(folder) < sizeof settings.folder)
        memcpy(settings.folder, folder, strlen(folder) + 1);
    settings.from = number(SPOOL_ENV_FROM, 0);
    settings.until = number(SPOOL_ENV_UNTIL, UINT64_MAX);
    settings.max_bytes = number(SPOOL_ENV_MAX_BYTES, UINT64_MAX);
    settings.device_buffers = number(SPOOL_ENV_DEVICE_BUFFERS, 0);
    settings.sample_rate = (uint32_t)number(SPOOL_ENV_SAMPLE_RATE, 0);
    settings.avoided_sources = (uint32_t)number(SPOOL_ENV_AVOID, 0);
    settings.graph_nodes = number(SPOOL_ENV_GRAPH_NODES, 0) != 0;
    settings.call_sites = number(SPOOL_ENV_NO_SITES, 0) == 0;
}

bool settings_stop_requested(void)
{
    char stop_file[PATH_MAX];
    snprintf(stop_file, sizeof stop_file, "%s/" SPOOL_STOP_FILE, settings.folder);
    return access(stop_file, F_OK) == 0 || access(settings.folder, F_OK) != 0;
}

int32_t settings_rank(void)
{
    static const char *const variables[] = {SPOOL_RANK_VARIABLES};
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++) {
        uint64_t rank = number(variables[i], UINT64_MAX);
        if (rank <= INT32_MAX)
            return (int32_t)rank;
    }
    return -1;
}
