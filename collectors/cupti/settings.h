/* What the command line asked for, read once from the environment. */
#ifndef GPUGAP_CUPTI_SETTINGS_H
#define GPUGAP_CUPTI_SETTINGS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct settings {
    char folder[PATH_MAX - 128]; /* empty: record nothing */
    uint64_t from;
    _Atomic uint64_t until; /* lowered when a limit ends the recording */
    uint64_t max_bytes, device_buffers;
    uint32_t sample_rate, avoided_sources;
    bool graph_nodes, call_sites;
};

extern struct settings settings;

void settings_read(void);

/* Whether any of the stretch lies in the time to record. */
static inline bool settings_wanted(uint64_t start, uint64_t end)
{
    return end >= settings.from &&
           start <= atomic_load_explicit(&settings.until, memory_order_relaxed);
}

/* Whether the command line has ended the recording, or has finished and removed the folder. */
bool settings_stop_requested(void);

int32_t settings_rank(void);

#endif
