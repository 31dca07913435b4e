/*
 * A server's GPU idles because no request has come. That time leaves the window, so that steps,
 * findings and the gate are about service.
 *
 * A lull is a gap in which the process's launching threads all wait. They await requests if, in
 * most lulls at that line, a thread of the run wakes from a socket that it serves, and nearer to
 * their ends than heartbeats would. Whatever the run does meanwhile, as a front end does, is
 * service. Without word of sockets, an event loop whose lulls are as uneven as arrivals are is
 * guessed to be a server's.
 */
#ifndef GPUGAP_ANALYZERS_REQUESTS_H
#define GPUGAP_ANALYZERS_REQUESTS_H

#include "analyzers/timeline/timeline.h"
#include "supply.h"

/* A timed wait that holds requests back, such as a batching window. */
struct hold {
    int64_t length; /* 0: none */
    uint32_t stack;
};

struct requests {
    struct intervals awaited; /* empty for any other program; the caller frees it */
    bool is_guess;
    struct hold hold;
};

/* Narrows the timeline's window, and takes a server's other waits for its own work. */
struct requests requests_take_out(struct timeline *timeline);

/* A shorter wait is a hand-over between threads. */
#define LEAST_LULL MILLISECOND

/* It waits, and not for anything that it has asked for. */
bool sample_is_quiet(const struct sample_index *index, const struct sample *sample);

/* arrivals.c */
void arrivals_find_served(const struct timeline *timeline, const struct supply *others,
                          const struct waits *lulls, struct intervals *served);

/* holds.c */
struct hold hold_find(const struct timeline *timeline, const struct waits *lulls);

#endif
