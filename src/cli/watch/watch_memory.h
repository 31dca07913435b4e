/* What the checks of a watched job have found so far. Times are real ones. */
#ifndef GPUGAP_CLI_WATCH_MEMORY_H
#define GPUGAP_CLI_WATCH_MEMORY_H

#include "src/trace/trace.h"

enum { REMEMBERED_CAUSES = 64, REMEMBERED_PROCESSES = 256 };

/* What tells a loop from another, in different stretches. */
struct loop_mark {
    uint64_t place;           /* stands for its line or range; 0 if neither is known */
    int64_t operations, step; /* of a typical step */
};

/* Each goes at its own pace, and may hang alone. */
struct watched_process {
    int64_t pid;
    enum { WATCHED_RUNS, WATCHED_HAS_ENDED, WATCHED_IS_DONE_WITH } life;
    int64_t judged_until;  /* steps before this are done with */
    int64_t usual_step;    /* of its last loop that was under way; 0: none so far */
    int64_t last_work;     /* when its GPUs last finished anything */
    int64_t known_until;   /* how far its records have come */
    int64_t told_silence;  /* the `last_work` of one that has been dealt with */
    struct loop_mark loop; /* the one that it has lately spent most time in */
    int64_t loop_lead;     /* that time, less the time in others */
};

struct saved_cause {
    uint64_t words;
    int64_t time, extra;
};

/* It is plain bytes, and all zeros at first. */
struct watch_memory {
    int64_t checked_at;
    int64_t told_until; /* the end of the last slow step that has been dealt with */
    int64_t saves, passed_over;
    bool has_seen_loop;
    struct watched_process all; /* stands for them while none that runs has a loop */
    struct watched_process processes[REMEMBERED_PROCESSES];
    struct saved_cause causes[REMEMBERED_CAUSES];
};

#define EACH_WATCHED(process, memory)                                     \
    for (__typeof__(&*(memory)->processes) process = (memory)->processes; \
         process < (memory)->processes + REMEMBERED_PROCESSES && process->pid; process++)

static inline bool watched_has_loop(const struct watched_process *process)
{
    return process->usual_step && process->life != WATCHED_IS_DONE_WITH;
}

/* Notes how far each process of a finished trace has come. */
void watch_memory_update(struct watch_memory *memory, const struct trace *trace);

/* The process that gives one of the trace's devices most of its work. */
struct watched_process *watch_memory_owner(struct watch_memory *memory, const struct trace *trace,
                                           uint32_t device);

/* Its time is 0 if it is new. */
struct saved_cause *watch_memory_cause(struct watch_memory *memory, uint64_t words);

bool watch_memory_has_loop(const struct watch_memory *memory);

/* The first moment that has yet to be judged, and from when a check must read to judge it. */
int64_t watch_memory_judged_until(const struct watch_memory *memory);
int64_t watch_memory_needs_from(const struct watch_memory *memory);

#endif
