/* One device's GPU work: when it is busy, and in what order the work was launched. */
#ifndef GPUGAP_ANALYZERS_TIMELINE_H
#define GPUGAP_ANALYZERS_TIMELINE_H

#include "doubts.h"
#include "host_index.h"
#include "intervals.h"

/* The state of a sweep over the operations, before the one numbered `next`. */
struct busy_cursor {
    size_t next;
    int64_t reach; /* the latest end so far */
    int64_t busy;  /* up to `reach` */
};

struct timeline {
    const struct trace *trace;
    struct host_index *host;
    uint32_t device;
    const struct operation *operations; /* by start */
    size_t count;
    uint32_t *launch_order;           /* indexes into `operations` */
    bool *uses_device;                /* by process */
    const struct row_list *processes; /* those that do */
    uint32_t *process_places;         /* by process: its place among those */
    const struct row_list *streams;
    struct row_list threads; /* its processes', less those that feed only other devices */
    ARRAY(struct busy_cursor) checkpoints;
    struct doubts doubts;
    bool is_timed;               /* a capture or a duration set the time that was recorded */
    bool starts_late;            /* that began while the program was at work */
    struct intervals window;     /* empty until one is chosen */
    ARRAY(int64_t) busy_outside; /* by the window's interval: earlier busy time that is in none */
};

/* The device has a stream. Only in a timed trace may it have no operations. */
void timeline_init(struct timeline *timeline, struct host_index *host, uint32_t device);
void timeline_deinit(struct timeline *timeline);

/* To be called whenever the window has changed. */
void timeline_index_window(struct timeline *timeline);

static inline bool timeline_is_shared(const struct timeline *timeline)
{
    return timeline->processes->rows.count > 1;
}

static inline bool timeline_has_extent(const struct timeline *timeline, const struct extent *extent)
{
    return timeline->uses_device[timeline->trace->threads.items[extent->thread].process];
}

/* A place is a number among the device's own streams or processes, for arrays of just those. */
static inline uint32_t timeline_stream_of(const struct timeline *timeline,
                                          const struct operation *operation)
{
    return timeline->host->users.stream_places[operation->stream];
}

static inline const struct stream *timeline_stream_at(const struct timeline *timeline,
                                                      uint32_t place)
{
    return &timeline->trace->streams.items[timeline->streams->rows.items[place]];
}

static inline uint32_t timeline_process_of(const struct timeline *timeline, const struct call *call)
{
    return timeline->process_places[call_process(timeline->trace, call)];
}

#define EACH_THREAD(thread, trace, list) \
    ARRAY_EACH (row_, &(list)->rows)     \
        for (const struct thread *thread = &(trace)->threads.items[*row_]; thread; thread = NULL)

static inline const struct call *timeline_launch(const struct timeline *timeline,
                                                 const struct operation *operation)
{
    return operation->launch == NONE ? NULL : &timeline->trace->calls.items[operation->launch];
}

/* When its launch began; its own start if it has none. */
static inline int64_t timeline_launch_time(const struct timeline *timeline,
                                           const struct operation *operation)
{
    return operation->launch == NONE ? operation->start
                                     : timeline->trace->calls.items[operation->launch].start;
}

static inline const struct operation *timeline_launched(const struct timeline *timeline,
                                                        size_t position)
{
    return &timeline->operations[timeline->launch_order[position]];
}

/* The first position from `low` on whose launch began at or after `time`; else the count. */
size_t timeline_launched_from(const struct timeline *timeline, size_t low, int64_t time);

static inline bool timeline_in_window(const struct timeline *timeline,
                                      const struct operation *operation)
{
    return intervals_touch(&timeline->window, operation->start, operation->end);
}

/*
 * All busy time before `time`. Cheap when a cursor, all zeros at first, is asked in order of time.
 */
int64_t timeline_busy_before(const struct timeline *timeline, struct busy_cursor *cursor,
                             int64_t time);

/* The busy time within both the stretch and the window. */
int64_t timeline_busy_in(const struct timeline *timeline, struct busy_cursor *cursor, int64_t start,
                         int64_t end);

/* The latest end among the operations that start before `time`. */
static inline int64_t timeline_reach_before(const struct timeline *timeline,
                                            struct busy_cursor *cursor, int64_t time)
{
    timeline_busy_before(timeline, cursor, time);
    return cursor->reach;
}

struct busy_totals {
    int64_t operations, busy, copy_only, communication, communication_only;
};

struct busy_totals timeline_totals(const struct timeline *timeline, const struct intervals *span);

/* A stretch of the window with no work on the device. */
struct idle_stretch {
    int64_t start, end;
    const struct operation *before; /* the last to end, or NULL */
    const struct operation *after;  /* starts at `end`; NULL where the window ends first */
    const struct operation
        *latest; /* the last to start before it, or else the device's first, if any */
};

/* All zeros starts at the window's start. */
struct idle_cursor {
    size_t interval, next;
    int64_t time;
    bool started;
    const struct operation *before;
};

/* A cursor whose first stretch starts at `time` or later. */
struct idle_cursor timeline_idle_from(const struct timeline *timeline, int64_t time);

bool timeline_next_idle(const struct timeline *timeline, struct idle_cursor *cursor,
                        struct idle_stretch *stretch);

#endif
