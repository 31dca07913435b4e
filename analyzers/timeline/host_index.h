/* What all devices' analyses need to know about the host's side of a trace. */
#ifndef GPUGAP_ANALYZERS_HOST_INDEX_H
#define GPUGAP_ANALYZERS_HOST_INDEX_H

#include "device_index.h"
#include "language.h"
#include "message_guards.h"
#include "missing_work.h"
#include "process_facts.h"
#include "range_index.h"
#include "sample_index.h"
#include "slow_calls.h"
#include "src/base/units.h"
#include "src/result/vocabulary.h"

/* A silence or a call shorter than this is not worth explaining by another thread. */
#define NOTICEABLE (50 * MICROSECOND)

/* Host code that runs this long without a call is work of its own, and not a launch's overhead. */
#define HOST_STRETCH (100 * MICROSECOND)

/* Loading or tracer time on a thread, which takes its part from whatever it lies in. */
struct inset {
    int64_t start, end;
    uint32_t thread;
    enum cause cause;
};

struct crews;
struct host_index;

struct trace_answer {
    struct trace_question {
        bool (*ask)(const struct host_index *index, const struct trace_question *question);
        const char *package, *names;
    } key;
    bool holds;
};

/* Arrays by call, lent to one device at a time: new ones might cost more than its analysis. */
struct call_notes {
    uint16_t *facts;      /* the model's, which it leaves zeroed */
    uint32_t *rows;       /* the plan's, likewise */
    uint32_t *usages;     /* the tally's, numbered on from those of earlier devices */
    uint32_t usage_count; /* of those */
    bool *is_counted;     /* by a device so far; nested calls follow the others */
};

struct host_index {
    const struct trace *trace;
    struct range_index ranges;
    struct process_facts facts;
    struct missing_work missing;
    struct sample_index samples;
    const struct crews *crews; /* set by crews_init */
    bool *message_guards;
    struct device_index users;
    struct slow_calls slow;
    ARRAY(struct inset) insets; /* by thread, then start; they do not overlap */
    uint32_t *context_calls;    /* by process: the call that created its context, or NONE */
    int64_t median_launch;
    int64_t quick_launch; /* the lower quartile: it holds even where most launches load a kernel */
    bool guessed_loading;
    struct call_notes notes;

    /* What the options and the clues ask of the whole trace, kept for all devices. */
    struct intervals *marked; /* by process: the host time that the window's ranges or calls mark */
    TABLE(struct trace_answer) answers; /* to clues */
    enum language language;             /* once host_language has been asked */
};

void host_index_init(struct host_index *index, const struct trace *trace,
                     struct globs communication);
void host_index_deinit(struct host_index *index);

/* They are made when first asked for, in the room that finding the steps has given back. */
struct call_notes *host_notes(struct host_index *index);

static inline enum language host_language(struct host_index *index)
{
    if (!index->language)
        index->language = language_of_trace(index->trace);
    return index->language;
}

static inline uint32_t host_main_thread(const struct host_index *index, uint32_t thread)
{
    return index->ranges.main_threads[index->trace->threads.items[thread].process];
}

/* The thread whose samples say why this one waits: the main one, if this is only its helper. */
static inline uint32_t host_master_of(const struct host_index *index, uint32_t thread)
{
    return index->samples.threads && index->samples.threads[thread].is_helper
               ? host_main_thread(index, thread)
               : thread;
}

/* Whether a compiler makes the call, on the thread that asked for it or on one of its own. */
static inline bool host_compiles(const struct host_index *index, const struct call *call)
{
    return sample_shows(&index->samples, host_master_of(index, call->thread), call->start,
                        PURPOSE_COMPILE);
}

enum cause cause_of_class(enum call_class class);
enum cause host_call_cause(const struct host_index *index, uint32_t call);

/* The thread's first inset that ends after `time`, or NULL. */
const struct inset *host_next_inset(const struct host_index *index, uint32_t thread, int64_t time);

static inline const struct inset *host_inset_after(const struct host_index *index,
                                                   const struct inset *inset)
{
    return inset != ARRAY_LAST(&index->insets) && inset[1].thread == inset->thread ? inset + 1
                                                                                   : NULL;
}

int64_t host_inset_time(const struct host_index *index, uint32_t thread, int64_t start, int64_t end,
                        enum cause cause);

/* Whether the call repeats a poll that found the GPU busy, with next to nothing in between. */
bool host_polls_again(const struct host_index *index, uint32_t call);

/* A launch far longer than the median. */
bool host_is_stalled(const struct host_index *index, const struct call *call);

/* A call on another thread of the process that covers two thirds of the stretch, or NONE. */
uint32_t host_covering_call(const struct host_index *index, uint32_t thread, int64_t start,
                            int64_t end);

/* That call, if it also returns just as the stretch ends: the thread surely waited for it. */
uint32_t host_holding_call(const struct host_index *index, uint32_t thread, int64_t start,
                           int64_t end);

#endif
