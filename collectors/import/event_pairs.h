/*
 * Joins the begin and end events ("ph": "B" and "E") of Chrome's trace-event JSON. They nest on
 * each thread, and an end needs no name. A reader keeps the events themselves, in the order of
 * adding.
 */
#ifndef GPUGAP_IMPORT_EVENT_PAIRS_H
#define GPUGAP_IMPORT_EVENT_PAIRS_H

#include "src/base/memory.h"

struct event_edge {
    int64_t pid, tid, time;
    uint32_t name; /* any number for it; 0 for none */
    bool is_end;
    uint32_t end; /* after event_pairs_join: a begin's end, or NONE if it stays open */
};

/* All zeros is empty. */
struct event_pairs {
    ARRAY(struct event_edge) edges;
    int64_t last_time; /* of any event, which is where an open one is taken to end */
};

void event_pairs_deinit(struct event_pairs *pairs);

void event_pairs_join(struct event_pairs *pairs);

#endif
