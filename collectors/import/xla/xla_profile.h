/*
 * A profile as both of its files hold it: planes, each a GPU or the host; their lines, each a
 * stream or a thread; and the lines' events. A reader fills it in any order.
 */
#ifndef GPUGAP_IMPORT_XLA_PROFILE_H
#define GPUGAP_IMPORT_XLA_PROFILE_H

#include "src/trace/trace.h"

struct xla_plane {
    int64_t id; /* the key */
    uint32_t name;
    uint32_t gpu_name;
    int64_t multiprocessors, compute_major;
};

struct xla_line {
    int64_t plane, id; /* the key */
    uint32_t name;
};

/* What an event's details say that it is. */
enum xla_kind { XLA_PLAIN, XLA_KERNEL, XLA_COPY, XLA_MEMSET, XLA_STEP };

struct xla_event {
    int64_t start, end;
    int64_t amount; /* blocks, bytes, or a step's number */
    uint32_t line, name, correlation;
    uint8_t kind, source, destination;
    bool is_synchronous;
    struct block_shape block;
};

/* All zeros is empty. Its names are its own, so that the trace keeps only those that it uses. */
struct xla_profile {
    struct names names;
    TABLE(struct xla_plane) planes;
    TABLE(struct xla_line) lines;
    ARRAY(struct xla_event) events;
    int64_t pid;
    uint32_t host;
};

void xla_profile_deinit(struct xla_profile *profile);

uint32_t xla_profile_line(struct xla_profile *profile, int64_t plane, int64_t id);

/* The stats of an event that matter. The JSON calls them args. */
enum xla_stat {
    XLA_STAT_OTHER,
    XLA_STAT_CORRELATION,
    XLA_STAT_STEP,
    XLA_STAT_KERNEL,
    XLA_STAT_COPY,
    XLA_STAT_MEMSET
};

enum xla_stat xla_stat_named(const char *name, size_t length);

/* The value is `text`, or `number` where that is empty. */
void xla_event_note(struct xla_event *event, enum xla_stat stat, const char *text, int64_t number);

/* Fills a new trace and finishes it. */
void xla_profile_convert(struct xla_profile *profile, struct trace *trace);

#endif
