/* What the command line asked for: read once from the environment, and at each capture or
 * block. */
#ifndef GPUGAP_GUEST_SETTINGS_H
#define GPUGAP_GUEST_SETTINGS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct settings {
    /* With neither, nothing is recorded. In a paused job, each capture sets the next four. */
    char job[PATH_MAX - 128], folder[PATH_MAX - 128];
    _Atomic uint64_t from;  /* UINT64_MAX while no recording is planned */
    _Atomic uint64_t until; /* lowered when a limit ends the recording */
    uint64_t max_bytes, device_buffers;
    uint64_t piece_bytes, watch_patience; /* 0: one piece; not under watch */
    bool has_duration;
    uint64_t cuda_start;
    uint32_t sample_rate, avoided_sources, tried_filters;
    int32_t rank, job_size; /* -1: none */
    bool graph_nodes, call_sites, cpu_timer;
    char host[72], counted_calls[320];
    bool in_blocks;  /* it is recorded only in the stretches that it asks for: see block.h */
    bool wakes_late; /* then, in a paused job, or with a long delay left when CUDA started */
};

extern struct settings settings;

void settings_read(void);

/* Whether any of the stretch lies in the time to record. */
static inline bool settings_wanted(uint64_t start, uint64_t end)
{
    return end >= atomic_load_explicit(&settings.from, memory_order_acquire) &&
           start <= atomic_load_explicit(&settings.until, memory_order_relaxed);
}

static inline bool settings_is_dormant(void)
{
    return atomic_load_explicit(&settings.from, memory_order_acquire) == UINT64_MAX;
}

/* Whether another recording may follow the one under way. */
static inline bool settings_record_on_request(void)
{
    return settings.job[0] || settings.in_blocks;
}

/* Whether the command line has ended the recording, or has finished and removed the folder. */
bool settings_stop_requested(void);

/* When CUDA starts: a launcher's forked child sets its own rank before that. */
void settings_read_process(void);

#endif
