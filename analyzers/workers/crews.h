/*
 * The run's threads that may work for a launching thread, sorted into crews. A crew is the threads
 * of one process, or the processes of one parent, that run the same function.
 */
#ifndef GPUGAP_ANALYZERS_CREWS_H
#define GPUGAP_ANALYZERS_CREWS_H

#include "analyzers/timeline/host_index.h"
#include "analyzers/timeline/intervals.h"

struct crew_thread {
    uint32_t thread, process;
    const struct sample *samples, *end; /* from inside its process, if it has those */
    const struct sample *settled;       /* the first after a Python worker's imports */
};

struct crew {
    struct crew_key {
        uint32_t process; /* whose threads these are; NONE for a crew of processes */
        uint32_t parent;  /* of those: a process, or NONE */
        uint32_t program, function, file;
    } key;
    ARRAY(struct crew_thread) threads;
    unsigned signs; /* of any of them */
    uint32_t cpu_hundredths;
};

struct crews {
    struct host_index *host;
    TABLE(struct crew) all;
    unsigned signs;    /* of any of them */
    uint32_t *parents; /* by process: a process, or NONE */
};

/* It must not be moved, since the host's index gets its address. */
void crews_init(struct crews *crews, struct host_index *host);
void crews_deinit(struct crews *crews);

/* Whether it is that process's own threads, or its descendants. */
bool crew_is_under(const struct crews *crews, const struct crew *crew, uint32_t process);

/* It takes a CPU or a disk, or would if it could. */
bool sample_works(const struct sample *sample);

/* Whether they are a client's: it waits on connections of its own, and serves none. */
static inline bool signs_fetch(unsigned signs)
{
    return (signs & (SIGN_FETCHES | SIGN_SERVES)) == SIGN_FETCHES;
}

/* With the time that its looks stand for. */
static inline struct interval sample_reach(const struct sample *sample)
{
    return (struct interval){sample->start - sample->weight / 2, sample->end + sample->weight / 2};
}

/* Likewise in a crew's thread. Looks come unevenly, so each reaches to where the next does. */
static inline struct interval member_reach(const struct crew_thread *member,
                                           const struct sample *sample)
{
    struct interval reach = sample_reach(sample);
    if (sample + 1 < member->end && sample[1].start - sample->end <= 2 * (int64_t)sample[1].weight)
        reach.end = max64(sample->end, sample_reach(sample + 1).start);
    return reach;
}

/* Whether it is a blocked stretch after which the thread ran. `end` is past the thread's last. */
static inline bool sample_ends_in_waking(const struct sample *sample, const struct sample *end)
{
    bool is_blocked = sample->activity >= ACTIVITY_LOCK;
    return is_blocked && (sample + 1 == end || sample[1].start > sample->end);
}

#define WORKER_SAMPLES_OF(sample, trace, thread)                                                 \
    for (const struct sample *sample =                                                           \
             (trace)->worker_samples.items + (trace)->threads.items[thread].first_worker_sample; \
         sample <                                                                                \
         (trace)->worker_samples.items + (trace)->threads.items[thread].end_worker_sample;       \
         sample++)

#endif
