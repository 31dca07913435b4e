/*
 * What a trace shows of its streams, and does not say. Work in the legacy default stream waits for
 * all earlier work in the blocking streams, and their later work waits for it. A stream made with
 * cudaStreamNonBlocking is told by breaking that rule, and a blocking one by waiting when only that
 * rule explains it.
 */
#ifndef GPUGAP_ANALYZERS_STREAMS_H
#define GPUGAP_ANALYZERS_STREAMS_H

#include "analyzers/timeline/schedule.h"
#include "queue.h"

enum stream_kind { STREAM_UNTOLD, STREAM_BLOCKING, STREAM_NON_BLOCKING, STREAM_LEGACY };

struct stream_facts {
    enum stream_kind kind;
    size_t launches;
    const struct operation *in_flight; /* the last that was launched before the trace began */
};

struct streams {
    struct stream_facts *facts; /* by a stream's place */
    uint32_t *legacy_ids;       /* by process */
    size_t blocking_count;
    struct queue queue;
    /*
     * Threads that run side by side share a stream, or wait for each other's work. How much they
     * do then depends on their pace, which edits change.
     */
    bool threads_meet;
    bool has_strays; /* work with no launch, besides that in flight at the start */
};

void streams_init(struct streams *streams, const struct schedule *schedule);
void streams_deinit(struct streams *streams);

/* Whether the call's work goes into the legacy stream, or the call names that stream. */
bool streams_uses_legacy(const struct streams *streams, const struct timeline *timeline,
                         const struct visit *visit);

#endif
