/* A trace's samples, as the analysis asks about them. */
#ifndef GPUGAP_ANALYZERS_SAMPLE_INDEX_H
#define GPUGAP_ANALYZERS_SAMPLE_INDEX_H

#include "stack_index.h"

/* What holds a thread up. Each has its own remedy. */
enum bottleneck {
    BOTTLENECK_WORK, /* and whatever is not known to be another */
    BOTTLENECK_INPUT,
    BOTTLENECK_OUTPUT,
    BOTTLENECK_GC,
    BOTTLENECK_GIL,
    BOTTLENECK_CPU,
    BOTTLENECK_GPU,
    BOTTLENECK_COMPILE,
    BOTTLENECK_RANK,
    BOTTLENECK_COUNT
};

#define BOTTLENECK(bottleneck) (1u << BOTTLENECK_##bottleneck)

struct sampled_thread {
    int64_t period; /* between looks at it; 0 if there were none */
    bool is_helper; /* the user's code is seldom on its stack, and it is no main thread */
};

struct sample_index {
    const struct trace *trace;
    struct stack_facts *stacks; /* by innermost frame; NULL without samples */
    struct sampled_thread *threads;
    ARRAY(int64_t)
    gpu_waits;         /* by block of samples: the time of all before it with BOTTLENECK_GPU */
    bool *is_own_work; /* by sample, or NULL: a wait that the thread itself sets the pace of */
    unsigned bottlenecks, purposes; /* a bit for each that any sample shows */
};

void sample_index_init(struct sample_index *index, const struct trace *trace,
                       const uint32_t *main_threads);
void sample_index_deinit(struct sample_index *index);

/*
 * Its stack's, except in a handover. A thread of the worker serves that, and is quick unless the
 * worker holds the GIL to make the next batch. So a long handover is a wait for that batch.
 */
enum purpose sample_purpose(const struct sample_index *index, const struct sample *sample);

enum bottleneck sample_bottleneck(const struct sample_index *index, const struct sample *sample);

/* For a wait that stacks alone take for one for input. */
void sample_take_as_own_work(struct sample_index *index, const struct sample *sample);

bool sample_waits_for_rank(const struct sample_index *index, const struct sample *sample);

/* Whether it waits for something whose pace this thread does not set, or may be doing so. */
bool sample_is_paced(const struct sample_index *index, const struct sample *sample);

/* How much of the stretch it covers, and how much more its looks in the stretch stand for. */
int64_t sample_cover(const struct sample *sample, int64_t start, int64_t end);
int64_t sample_vote(const struct sample *sample, int64_t start, int64_t end);

/* The thread's sample that covers the moment, or whose looks stand for it; else NULL. */
const struct sample *sample_near(const struct sample_index *index, uint32_t thread, int64_t time);

/* Whether the thread was under a function with that purpose, as far as the nearest sample tells. */
bool sample_shows(const struct sample_index *index, uint32_t thread, int64_t time,
                  enum purpose purpose);

/* How much of the stretch the thread spent held up so. */
int64_t samples_time(const struct sample_index *index, uint32_t thread, int64_t start, int64_t end,
                     enum bottleneck bottleneck);

#define SAMPLES_IN(sample, trace, thread, from, until)          \
    for (uint32_t at_ = trace_sample_from(trace, thread, from); \
         at_ < (trace)->threads.items[thread].end_sample &&     \
         (trace)->samples.items[at_].start < (until);           \
         at_++)                                                 \
        for (const struct sample *sample = &(trace)->samples.items[at_]; sample; sample = NULL)

#endif
