/* Where one device's rank meets others, as its trace shows it. Times are the trace's. */
#ifndef GPUGAP_ANALYZERS_MEETINGS_H
#define GPUGAP_ANALYZERS_MEETINGS_H

#include "analyzers/replay/model.h"
#include "src/result/rank_log.h"

struct found_meeting {
    struct meeting meeting;
    int64_t on_host;    /* when it was launched, or began */
    uint32_t thread;    /* or NONE */
    uint32_t operation; /* among the timeline's, or NONE */
    size_t first_tie, end_tie;
    bool is_for_gradients; /* its stack says so */
};

struct meetings {
    const struct model *model;
    struct names *names;
    bool *launches_kernels;          /* by thread */
    ARRAY(struct found_meeting) all; /* by start */
    ARRAY(struct tie) ties;          /* their `meeting` is not set */
    TABLE(struct meeting_line) lines;
    TABLE(struct channel) channels;
};

void meetings_init(struct meetings *meetings, const struct model *model, struct names *names);
void meetings_deinit(struct meetings *meetings);

int64_t meetings_line(struct meetings *meetings, const char *call, struct place place);

/* ties.c: gives the last meeting a tie for the call, if its other ends can be told. */
void tie_to_exchange(struct meetings *meetings, const struct exchange *exchange);
/* Or one to that channel. */
void tie_to_channel(struct meetings *meetings, int64_t channel, int64_t number, int64_t bytes);
/* After its last: many sends and receives in one kernel are an all-to-all. */
void ties_close(struct meetings *meetings);

/* sampled_waits.c: adds the waits that only samples show. Those of `all` are in order so far. */
void add_sampled_waits(struct meetings *meetings);

/* gradients.c: sets `needless`. */
void mark_needless_meetings(struct meetings *meetings);

#endif
