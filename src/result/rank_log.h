/*
 * One rank, reduced to what the analysis of its job needs. It is made from that rank's trace alone,
 * and a saved report holds it, so no machine needs all the traces.
 *
 * A meeting is a stretch in which the rank communicates, or waits to. Its ties say with whom, and
 * its ways say what it had to wait for on its own rank. Times count from the trace's origin. Rows
 * of nothing but numbers are saved as flat arrays, in the order of their members.
 */
#ifndef GPUGAP_RESULT_RANK_LOG_H
#define GPUGAP_RESULT_RANK_LOG_H

#include "result.h"

enum meeting_kind {
    MEETING_KERNEL,
    MEETING_CALL,    /* on the host, with exact times */
    MEETING_SAMPLED, /* on the host; it has no ties and no ways, and short ones are missed */
    MEETING_KIND_COUNT
};

struct meeting {
    int64_t start, end;
    int64_t kind;
    int64_t line;     /* among the log's */
    int64_t needless; /* 1 if it reduces gradients that are added to before they are used */
};

/* A library's call, and where the program makes it. */
struct meeting_line {
    const char *call;
    struct place place;
};

/* Calls that come in the same order on all ranks that make them. */
struct channel {
    const char *group, *call;
    int64_t from, to; /* places in the group, for sends and receives; else -1 */
    int64_t size;     /* of the group; 0 if that is not known */
    int64_t receives; /* 1 if this rank is `to` */
};

struct tie {
    int64_t meeting, channel;
    int64_t number; /* among the channel's calls since the program began, from 1; 0: not known */
    int64_t bytes;  /* 0: not known */
};

/* `meeting` could not start until some time after `source` had ended. */
struct way {
    int64_t meeting, source; /* -1 is the trace's start */
    int64_t slack;           /* how much later that could have been without delaying it */
    int64_t idle;            /* the part of the slack in which the GPU had no work */
};

/* So much of something lies in all stretches up to this one's end. Within one it lies evenly. */
struct curve_stretch {
    int64_t start, end, total;
};

struct curve {
    ARRAY(struct curve_stretch) stretches;
};

/* What one fix would do for this rank, if the others kept up. */
struct rank_gain {
    struct finding finding;
    bool is_minor; /* a stall that this rank alone does not report so: it is rare, or follows a sync
                    */
    struct curve idle;
};

struct rank_log {
    int64_t device;
    const char *gpu, *process; /* equal in two logs only if they share it; or "" */
    int64_t job_size;          /* in ranks; 0 if that is not known */
    int64_t epoch;             /* the origin, by the host's clock */
    int64_t start, end;        /* of the steps, or else of the window */
    ARRAY(int64_t) marks;      /* where steps start, or every so many of them */
    ARRAY(struct meeting_line) lines;
    ARRAY(struct channel) channels;
    ARRAY(struct meeting) meetings; /* by start */
    ARRAY(struct tie) ties;         /* by meeting */
    ARRAY(struct way) ways;         /* likewise */
    struct curve compute, queued;   /* kernels that do not communicate; the cause "queued" */
    ARRAY(struct rank_gain) gains;
};

/* How much lies between the two times. */
int64_t curve_between(const struct curve *curve, int64_t start, int64_t end);

/* Whether its indexes, orders and times are such as an analysis would have made. */
bool rank_log_is_sound(const struct rank_log *log);

#endif
