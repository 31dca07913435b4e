/* One pass over the calls: what its host side and its device side share. */
#ifndef GPUGAP_ANALYZERS_PASS_H
#define GPUGAP_ANALYZERS_PASS_H

#include "replay.h"

/* Several variants run in one pass, each in a lane. */
enum { MAX_LANES = 16 };

/* When something happened in the recording, and in each lane. */
struct moment {
    bool known;
    int64_t recorded;
    int64_t lanes[MAX_LANES];
    enum operation_kind kind; /* of the work that ended then */
};

struct lane {
    const struct variant *variant;
    unsigned edits;         /* all that it makes */
    bool only_explained;    /* drops the delays that nothing explains */
    struct interval hidden; /* where it hides host work */
    double hidden_share[2]; /* in start-up, and in the iterations */
    int64_t end;            /* out: when the span ends */
    int64_t serial_end;     /* out: the same, if kernels overlap no more than they did */
    int64_t in_holes;       /* what it gained in gaps that the span leaves out */
    int64_t guessed;        /* out: time that went because a thread seemed to wait for another */
    int64_t overtaken;      /* out: work that might have gone before what was launched earlier */
};

/* The ends of a stream's latest launches, as a ring: each the recorded one, then the lanes'. */
struct launch_queue {
    int64_t *ends; /* NULL: it is not modelled */
    size_t launches;
};

struct stream_state {
    uint32_t domain, id; /* the key */
    struct moment ready; /* when all that was put in it so far is done */
    enum stream_kind kind;
    const unsigned *callback_edits; /* by lane, while a host function is the last thing in it */
    const unsigned *last_edits;     /* by lane, of the call that launched its last work; or NULL */
    size_t unnamed_waits;           /* its domain's, at its last launch */
    struct launch_queue queue;
};

struct event_state {
    uint32_t process, id; /* the key */
    struct moment done;
};

struct actor_state {
    struct moment start, end; /* of its last call */
    struct moment event;      /* the last that it recorded, for traces that do not name events */
    uint32_t stream;          /* the last that it launched into, + 1 */
    struct tracing_state tracing;
    int64_t spin_start;
    bool spinning;
};

/* Whose work waits for whose: a process, or in a hopeful pass where threads meet, one actor. */
struct domain {
    struct moment done;          /* all its work so far */
    struct moment blocking_done; /* that in blocking streams */
    struct moment barrier;       /* that in the legacy stream */
    size_t unnamed_waits;
};

enum { ENGINE_USERS = 8, LOAD_SLICES = 1024 };

/* Cautiously, streams get an engine in the order of their launches. */
struct engine_turns {
    struct engine_user {
        uint32_t stream;
        double share;
        int64_t taken[MAX_LANES], freed[MAX_LANES]; /* by its latest operation */
    } users[ENGINE_USERS];
    size_t count;
};

/* Hopefully, an engine has only to do all the work that came since some moment. */
struct engine_load {
    int64_t since[MAX_LANES], work[MAX_LANES]; /* since the last wait for the whole device */
    int64_t slices[LOAD_SLICES][MAX_LANES];    /* by when in the span it could start */
};

/* The kernels' load is also kept as if none could overlap more than they did. */
enum { SERIAL_KERNELS = ENGINE_COUNT, LOAD_COUNT };

struct pass {
    const struct model *model;
    const struct plan *plan;
    const struct timeline *timeline;
    const struct trace *trace;
    const struct intervals *span;
    struct lane *lanes;
    size_t count;
    struct holders *holders; /* no other pass that runs meanwhile has the same */
    int64_t recorded_end;    /* out: what a lane that changes nothing should give */
    bool is_hopeful;
    bool has_doubts;  /* out: a hopeful pass might differ */
    bool lacks_edges; /* out: a stream waited for something that the trace does not name */

    bool by_actor; /* the domains are actors */
    unsigned all_edits;
    unsigned *edits;   /* by the plan's row, then by lane */
    double copy_share; /* the part of a hidden copy that no kernel can cover */
    TABLE(struct stream_state) streams;
    TABLE(struct event_state) events;
    uint32_t *stream_states; /* by a stream's place: its latest state, + 1 */
    struct actor_state *actors;
    struct domain *domains;
    struct engine_turns *turns; /* by engine */
    struct engine_load *loads;
    struct moment span_end; /* the last work in the span */
    uint32_t *last_actors;  /* by a process's place: the one that made its latest call, + 1 */
    uint32_t last_launcher;
    size_t next_link, next_holder, queue_count;
    struct busy_cursor cursor, host_cursor;
};

/* One call as it is replayed. */
struct replayed_call {
    struct visit visit;
    unsigned facts;
    uint32_t domain;
    const unsigned *edits; /* by lane */
    struct moment start, end;
    struct tracing_cost tracing;
};

static inline void moment_raise(const struct pass *pass, struct moment *moment,
                                const struct moment *least)
{
    if (!least->known)
        return;
    bool known = moment->known;
    moment->known = true;
    if (!known || least->recorded >= moment->recorded) {
        moment->recorded = least->recorded;
        moment->kind = least->kind;
    }
    for (size_t i = 0; i < pass->count; i++)
        moment->lanes[i] = known ? max64(moment->lanes[i], least->lanes[i]) : least->lanes[i];
}

/* Nothing is brought forward to before these times begin: what lies there is not theirs to save. */
static inline int64_t earliest_in(const struct intervals *times, int64_t recorded)
{
    return min64(recorded, times->list.items[0].start);
}

static inline const struct queue *queue_of(const struct pass *pass)
{
    return &pass->model->streams.queue;
}

static inline const unsigned *edits_of(const struct pass *pass, uint32_t call)
{
    return &pass->edits[pass->plan->row_of[call] * pass->count];
}

static inline int64_t cpu_wait_in(const struct pass *pass, const struct replayed_call *call,
                                  int64_t start, int64_t end)
{
    return pass->all_edits & EDIT_GET_CPU
               ? samples_time(&pass->timeline->host->samples, call->visit.call->thread, start, end,
                              BOTTLENECK_CPU)
               : 0;
}

/* pass.c: runs a pass whose fields up to `holders` are set, and fills those marked "out". */
void pass_run(struct pass *pass);

/* host.c: when the call starts, and when it would return if it waited for nothing. */
void host_start_call(struct pass *pass, struct replayed_call *call, int64_t recorded_start);
void host_end_call(struct pass *pass, struct replayed_call *call);
int64_t host_loading_in(const struct pass *pass, const struct replayed_call *call);
/* A span that outlasts its GPU work ends when the thread that launched last gets there. */
void host_end_span(struct pass *pass, int64_t end);

/* waits.c: calls that wait, or that order streams. */
void waits_apply(struct pass *pass, struct replayed_call *call);
void waits_for(struct pass *pass, struct replayed_call *call, const struct moment *work);

/* order.c: what a stream's next work must follow. The result may be `spare`. */
const struct moment *order_before(struct pass *pass, const struct replayed_call *call,
                                  const struct stream_state *stream, struct moment *spare);
/* Makes what must follow that work wait for `done`. */
void order_after(struct pass *pass, const struct replayed_call *call, struct stream_state *stream,
                 const struct moment *done);
/* Holds the call back while its stream's queue is full, and later gives it its place there. */
void order_enter_queue(struct pass *pass, struct replayed_call *call, struct stream_state *stream);
void order_note_queued(const struct pass *pass, struct stream_state *stream,
                       const struct moment *end);
struct stream_state *order_stream_of(struct pass *pass, uint32_t domain,
                                     const struct operation *operation);

/* engines.c: delays `start` and `end` while the operation has no room, or notes its work. */
void engines_admit(struct pass *pass, const struct replayed_call *call,
                   const struct operation *operation, const int64_t *starts, struct moment *end);
/* Raises `done` to when the engines can have done the work that the call waits for. */
void engines_drain(struct pass *pass, const struct replayed_call *call, struct moment *done);
/* Likewise each lane's ends, for all the work in the span. */
void engines_end_span(struct pass *pass);
/* Copies can hide only under kernels, and each direction has one engine. */
double engines_copy_share(const struct pass *pass);

/* device.c: runs the call's operations, and moves its return if it waits for them. */
void device_run(struct pass *pass, struct replayed_call *call);

#endif
