/*
 * How much more work the GPU had room for. Kernels share the multiprocessors, one block to each;
 * each direction of copy has an engine to itself.
 */
#ifndef GPUGAP_ANALYZERS_ROOM_H
#define GPUGAP_ANALYZERS_ROOM_H

#include "analyzers/steps/iterations.h"

enum engine { ENGINE_KERNELS, ENGINE_UPLOADS, ENGINE_DOWNLOADS, ENGINE_COUNT, NO_ENGINE };

/* What an operation takes while it runs. Where the trace does not say, that is all of it. */
struct demand {
    enum engine engine;
    double share;
};

struct demand demand_of(const struct timeline *timeline, const struct operation *operation);

static inline bool demands_fit(struct demand a, struct demand b)
{
    return a.engine != b.engine || a.engine == NO_ENGINE || a.share + b.share <= 1;
}

struct room {
    bool several_streams;
    bool contested[ENGINE_COUNT]; /* its streams might want more of it than there is */
    /* Below 1 where more ran at once than the shares allow, each part being slower for it. */
    double crowding[ENGINE_COUNT];
    double overlap; /* the kernels' busy time over the sum of their durations */
    int64_t spare;  /* the kernels' busy time that a perfect overlap would save */
    /* By a kernel's identity, its launches of few blocks in one step; NULL if there are none. */
    double *small_launches;
};

/* Over the timeline's window. */
void room_measure(struct room *room, const struct timeline *timeline,
                  const struct iterations *steps);
void room_deinit(struct room *room);

/* Whether it is a kernel that leaves most of the GPU empty, for far longer than a launch takes. */
bool room_is_wasted_by(const struct timeline *timeline, const struct operation *operation);

/* For such a kernel: how many of a step's could share a launch. If it has one, all that would fit.
 */
double room_side_by_side(const struct room *room, const struct timeline *timeline,
                         const struct operation *kernel);

#endif
