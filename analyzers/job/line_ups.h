/* Each channel's calls on all the ranks that make them. */
#ifndef GPUGAP_ANALYZERS_LINE_UPS_H
#define GPUGAP_ANALYZERS_LINE_UPS_H

#include "graph.h"

struct stop {
    uint32_t node;
    int64_t number;
};

/* One member's calls, in order. */
struct seat {
    uint32_t member;
    bool receives;
    ARRAY(struct stop) stops;
};

struct line_up {
    struct line_up_key {
        uint32_t group, call;
        int64_t from, to;
    } key;
    int64_t size;     /* of the group; 0 if that is not known */
    bool is_barrier;  /* no rank leaves before all have come; not so with a root, or a message */
    bool is_numbered; /* every stop is, in rising order */
    ARRAY(struct seat) seats;
};

struct line_ups {
    TABLE(struct line_up) all;
};

void line_ups_init(struct line_ups *line_ups, const struct job *job);
void line_ups_deinit(struct line_ups *line_ups);

static inline bool line_up_is_messages(const struct line_up *line_up)
{
    return line_up->key.from >= 0;
}

/* With more seats than the group has ranks, the traces are of several runs. */
static inline bool line_up_can_match(const struct line_up *line_up)
{
    return line_up->seats.count > 1 &&
           (!line_up->size || (int64_t)line_up->seats.count <= line_up->size);
}

/* clocks.c: shifts the members so that their collectives end together, and sets the tolerance. */
void fit_clocks(struct job *job, const struct line_ups *line_ups);

/* matching.c: adds the job's matches. */
void match_line_ups(struct job *job, const struct line_ups *line_ups);

#endif
