/* One trace in the making, for a recording or a capture: its spools, their limits, and saving it.
 */
#ifndef GPUGAP_CLI_GATHERING_H
#define GPUGAP_CLI_GATHERING_H

#include "conversion.h"
#include "src/base/clock.h"
#include "trace_path.h"

#define GATHERING_TICK (100 * MILLISECOND)
/* To start or to stop. It has taken 15 s where several processes share a busy GPU. */
#define CUPTI_PATIENCE (20 * SECOND)

/* It points into itself, so it must not be moved. */
struct gathering {
    struct trace_path path;
    struct conversion conversion;
    int64_t until;             /* when the recording ends or ended; INT64_MAX until that is known */
    int64_t max_size;          /* -1: none */
    struct command_end ended;  /* its status is -1 while the command runs */
    uint64_t room_at_first;    /* on the disk */
    int64_t waited, looked_at; /* for writers, since `until` */
    bool has_spools;           /* which are kept, should gpugap fail */
    bool has_named_writer;     /* that is slow to finish */
};

/* Called once the trace exists. */
struct trace_handler {
    struct error *(*call)(const char *path, bool has_device, void *context);
    void *context;
    struct error *(*on_change)(const char *path, void *context); /* if the program then fails */
    bool *was_stopped; /* if given, it is first set to whether a signal asked the program to end */
};

/* A limit that was not given is -1. */
MUST_CHECK struct error *gathering_check_limits(int64_t duration, int64_t max_size);

/* The names are as trace_path_reserve takes them. */
MUST_CHECK struct error *gathering_init(struct gathering *gathering, const char *pattern,
                                        const char *stem, bool replace, int64_t max_size);
void gathering_deinit(struct gathering *gathering);

/* From now on the spools are worth keeping. */
void gathering_begin(struct gathering *gathering);

/* Whether another profiler is in the way. If so, the trace says that. */
bool gathering_steps_aside(struct gathering *gathering);

/* If no collector has run, and this is why. */
void gathering_note_missing_driver(struct gathering *gathering);

/* Tells the collectors to end at a limit of size or of room, or `at_once`. Returns whether time is
 * up. */
bool gathering_has_ended(struct gathering *gathering, bool at_once);

/* The pid of a process whose spool is still worth waiting for, or 0. A user who has
 * interrupted gpugap `is_hurried`. */
int64_t gathering_awaited_writer(struct gathering *gathering, bool is_hurried);

/* Writes the trace under its name, and removes the spools. `command` is as a shell takes it. */
MUST_CHECK struct error *gathering_save(struct gathering *gathering, const char *command,
                                        bool keep_arguments);

/* Gives a trace its command, without the arguments unless they are to be kept. */
void note_command(struct trace *trace, const char *command, bool keep_arguments);

/* Why a recording is incomplete or empty, if its trace says; else NULL. */
const char *trace_problem(const struct trace *trace);

/* Whether it has a GPU to report on, even one that stood still. */
bool gathering_has_device(const struct gathering *gathering);

/* Says what was written. With no `ending`, it says nothing of a trace that came out well. */
void gathering_announce(const struct gathering *gathering, const char *why_empty,
                        const char *ending);

#endif
