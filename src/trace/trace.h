/*
 * The trace model: what every reader yields and every analyzer reads.
 *
 * Readers append rows in any order, then call trace_finish, which sorts and joins them. Rows refer
 * to each other by index, and to strings by their number in `names`. Times are nanoseconds on one
 * host's clock.
 */
#ifndef GPUGAP_TRACE_TRACE_H
#define GPUGAP_TRACE_TRACE_H

#include "call_table.h"
#include "src/base/names.h"
#include "src/base/table.h"
#include "src/base/text.h"

/* Later times are clamped, so that differences cannot overflow. */
#define TIME_LIMIT (INT64_C(1) << 61)

struct process {
    int64_t pid;
    int64_t instance; /* with `pid`, the key: counts earlier processes with the same pid */
    uint32_t host, program;
    int32_t rank;     /* -1: none */
    int32_t job_size; /* in ranks; 0: unknown */
    int64_t epoch;    /* what to add to its times to compare them with another file's */
};

struct thread {
    int64_t tid;
    uint32_t process, unused;
    /* After trace_finish: this thread's rows are [first, end). */
    uint32_t first_call, end_call, first_range, end_range, first_sample, end_sample;
    uint32_t first_link, end_link, first_worker_sample, end_worker_sample;
};

/* After trace_finish, a GPU that several ranks share has a row for each of them. */
struct device {
    uint32_t host, uuid, name;
    int32_t id, multiprocessors, compute_major;
};

struct stream {
    uint32_t process;
    int32_t ordinal; /* the device, as that process numbers it */
    uint32_t id;
    uint32_t device;
};

struct api {
    uint32_t name; /* without version suffixes */
    struct call_kind kind;
};

enum operation_kind { OP_KERNEL, OP_COPY, OP_MEMSET, OP_GRAPH, OP_KIND_COUNT };
enum direction {
    COPY_UNKNOWN,
    COPY_TO_DEVICE,
    COPY_TO_HOST,
    COPY_ON_DEVICE,
    COPY_ON_HOST,
    COPY_PEER,
    DIRECTION_COUNT
};
enum memory {
    MEMORY_UNKNOWN,
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_COUNT
};

/* What one block of a kernel takes. All zeros where that is not known. */
struct block_shape {
    uint16_t threads, registers; /* the second for each thread */
    uint32_t shared_bytes;
};

/* What many operations have in common. All of it is the key. */
struct operation_type {
    uint32_t name; /* demangled; empty unless a kernel */
    int32_t peer;  /* the other device of a peer copy, else -1 */
    uint8_t kind, direction, source, destination;
    struct block_shape block;
};

struct operation {
    int64_t start, end;
    int64_t amount;       /* bytes, or a kernel's blocks */
    uint32_t correlation; /* 0: none */
    uint32_t stream, type;
    uint32_t launch; /* after trace_finish: a call, or NONE */
};

/* A node in the tree of all stacks. All of it is the key. Frame 0 is the root, and is empty. */
struct frame {
    uint32_t caller; /* always an earlier frame */
    uint32_t function, file, line, module;
    uint32_t package; /* empty for the user's own code */
};

enum code_kind {
    CODE_LOOP,
    CODE_EPOCH_LOOP, /* a loop whose first line speaks of epochs */
    CODE_BRANCH,
    CODE_CLASS,
    CODE_KIND_COUNT
};

/* Lines of a source file that run together, and that hold a frame. All of it is the key. */
struct code_block {
    uint32_t file, kind;
    uint32_t first_line, last_line;
    uint32_t name; /* of a class */
};

/* A source file as it was when it ran. */
struct source_file {
    int64_t hash; /* from source_text_hash */
    uint32_t file, unused;
};

/*
 * Where a call came from: the first frame outside CUDA and the frameworks, and the whole stack. All
 * of it is the key; any part may be empty.
 */
struct site {
    uint32_t file, line, function, module;
    uint32_t via;   /* the library function that the user's code called there */
    uint32_t stack; /* its innermost frame */
};

struct call {
    int64_t start, end;
    uint32_t correlation, thread;
    uint32_t site; /* 0: unknown */
    uint16_t api, status;
};

/* The domain of ranges that a profiler was told are steps. Their names are like "train#7". */
#define STEP_DOMAIN "profiler steps"

/* An NVTX range or a framework's annotation. */
struct range {
    int64_t start, end; /* end is TIME_LIMIT for a range left open, until trace_finish */
    uint32_t thread, name, domain;
};

/* What a thread was doing. A peer is the other end of a pipe or a socket. */
enum activity {
    ACTIVITY_UNSEEN, /* only its stack is known */
    ACTIVITY_RUNNING,
    ACTIVITY_GC,
    ACTIVITY_GIL,
    ACTIVITY_CPU,
    ACTIVITY_LOCK,
    ACTIVITY_SLEEP,
    ACTIVITY_FILE_READ,
    ACTIVITY_FILE_WRITE,
    ACTIVITY_PEER_READ,
    ACTIVITY_PEER_WRITE,
    ACTIVITY_BLOCKED, /* in something else, or in what cannot be told */
    ACTIVITY_COUNT
};

/*
 * A thread as it was from `start` to `end`. With a `weight`, those are its first and last looks,
 * which may be one, and it also stands for that much time beyond them, half on each side. Without,
 * the stretch was measured.
 */
struct sample {
    int64_t start, end;
    uint32_t thread, weight;
    uint32_t stack, holder; /* innermost frames: its own, and that of the GIL's holder */
    uint32_t reason;        /* why it had no CPU */
    uint8_t activity, signs;
};

/* Whether it is blocked in the way that a thread with nothing to do is. */
static inline bool sample_is_parked(const struct sample *sample)
{
    return sample->activity == ACTIVITY_LOCK || sample->activity == ACTIVITY_PEER_READ ||
           sample->activity == ACTIVITY_BLOCKED;
}

/* What was seen of a thread from outside its process, besides its activity. */
enum sign {
    SIGN_WROTE = 1,     /* just before the sample */
    SIGN_SERVES = 2,    /* it waits on a socket that listens, or on one accepted and answered */
    SIGN_FETCHES = 4,   /* it waits on another TCP connection */
    SIGN_TIMED_OUT = 8, /* the wait lasted as long as its timeout */
};

/* A process of the run whose threads were sampled from outside. */
struct worker {
    int64_t parent; /* its pid */
    uint32_t process;
    uint32_t cpu_hundredths; /* that its affinity and its quota allow; 0: unknown */
};

enum overhead_kind {
    OVERHEAD_OTHER,
    OVERHEAD_LOADING,
    OVERHEAD_TRACER,
    OVERHEAD_QUEUE_FULL,
    OVERHEAD_KIND_COUNT
};

struct overhead {
    int64_t start, end;
    uint32_t thread; /* one with tid 0 where the tool does not say */
    uint32_t kind;
};

/* Names the call that a side record belongs to. `time` need only be near it. */
struct call_reference {
    int64_t time;
    uint32_t process, correlation;
};

/* The stream and event that a record, wait, sync or host-function call names. */
struct link {
    struct call_reference of;
    uint32_t stream_id, event_id; /* the process's own numbers, or NONE */
    uint32_t call;                /* after trace_finish: a call, or NONE */
};

/* The buffers that a copy reads and writes. Equal numbers mean equal addresses in that process. */
struct copy_ends {
    struct call_reference of;
    uint32_t source, destination;
    uint32_t call; /* after trace_finish: a call, or NONE */
};

struct allocation {
    struct call_reference of;
    int64_t address, bytes;
    int64_t release_threshold; /* of its pool; -1 if it came from none */
    uint8_t memory, is_free;
};

/*
 * A call by which ranks meet. One that blocks its thread, as MPI's do, lasts from `start` to `end`.
 * Any other has a kernel: the one with that correlation, or else the thread's next that
 * communicates.
 */
struct exchange {
    int64_t start, end;
    int64_t bytes;  /* -1: unknown */
    int64_t number; /* among the group's calls with that name and peer, from 1; 0: unknown */
    uint32_t thread, correlation;
    uint32_t name;            /* the library's, such as "ncclAllReduce" */
    uint32_t group;           /* a name that all its members give it; empty if unknown */
    int32_t peer, rank, size; /* within the group; -1, -1 and 0: none or unknown */
    uint8_t blocks;
};

/* Records were lost in this stretch. */
struct loss {
    int64_t start, end, count;
    uint32_t process;
};

enum extent_kind {
    EXTENT_COMMAND, /* the life of the command that gpugap ran; its thread means nothing */
    EXTENT_CUDA,    /* of a process: from the start of CUDA to the end of its recording */
    /* The time that a process is judged on. An end at TIME_LIMIT, or a start, is its work's. */
    EXTENT_RECORDED,    /* it had a duration */
    EXTENT_CAPTURED,    /* it began while CUDA was at work */
    EXTENT_UNSEEN_CALL, /* the thread was, or may have been, in a call from before that */
    EXTENT_PLANNED, /* the time to record, of a command that went on; its thread means nothing */
    EXTENT_BLOCK,   /* the stretch that a process had recorded of itself, and is judged on */
    EXTENT_KIND_COUNT
};

/* A stretch that the recorder knows of, and that no event shows. */
struct extent {
    int64_t start, end;
    uint32_t thread; /* for a process, its main one */
    uint32_t kind;
};

/* When one call returned: in this recording, and in a run with no tracing, on that run's clock. */
struct untraced_mark {
    int64_t pid, traced, untraced;
};

/* Something the report should say about the recording or its format. All of it is the key. */
struct note {
    uint32_t code, message;
};

/* Its message names the other processes that were on the GPUs as the recording ended. */
#define NOTE_NEIGHBOURS "gpu-neighbours"

enum trace_feature {
    TRACE_LOADING_RECORDS = 1, /* lazy loading would show as overhead records */
    TRACE_FOREIGN_NAMES = 2,   /* kernel names come from a demangler that spells them differently */
    TRACE_NO_STATUS = 4,       /* calls have no return codes */
    TRACE_FEW_CALLS = 8, /* only some kinds are recorded, and some of their names are guessed */
    TRACE_KEEPS_ARGUMENTS = 16, /* the user asked for the command's arguments to be kept */
    TRACE_IS_PART = 32,         /* it was cut from a longer one, and its ranges may reach further */
};

struct trace_facts {
    uint32_t source; /* the tool that recorded it */
    uint32_t command;
    int32_t exit_status, exit_signal; /* -1 and 0 where unknown */
    uint32_t features;
    uint8_t complete;
    int64_t origin;     /* what --from and --to count from; TIME_LIMIT: the first event */
    int64_t resolution; /* of the times */
    int64_t operation_cost, call_cost; /* host time that recording one adds; 0 where unknown */
};

struct trace {
    struct names names;
    struct trace_facts facts;
    TABLE(struct process) processes;
    TABLE(struct thread) threads;
    ARRAY(struct device) devices;
    TABLE(struct stream) streams;
    TABLE(struct api) apis;
    TABLE(struct operation_type) types;
    TABLE(struct frame) frames;
    TABLE(struct site) sites;
    TABLE(struct note) notes;
    TABLE(struct code_block) code_blocks;
    TABLE(struct source_file) source_files;

    /* The orders are those after trace_finish. */
    ARRAY(struct operation) operations; /* by device, then start */
    ARRAY(struct call) calls;           /* by thread, then start; none lies inside another */
    ARRAY(struct range) ranges;         /* by thread, then start, outer ones first */
    ARRAY(struct sample) samples;       /* by thread, then start; they do not overlap */
    /* Likewise from outside. A thread that also has the others has only its waits here. */
    ARRAY(struct sample) worker_samples;
    ARRAY(struct worker) workers;
    ARRAY(struct overhead) overheads;  /* by thread, then start */
    ARRAY(struct link) links;          /* by call */
    ARRAY(struct copy_ends) copy_ends; /* by call */
    ARRAY(struct allocation) allocations;
    ARRAY(struct exchange) exchanges; /* by thread, then start */
    ARRAY(struct loss) losses;
    ARRAY(struct extent) extents;
    ARRAY(struct untraced_mark) untraced_marks; /* by `traced` */

    /* Set aside by trace_finish. */
    ARRAY(struct operation) untimed_operations; /* unfinished, or with impossible times */
    ARRAY(struct call) nested_calls;            /* made by another call; by thread */
};

void trace_init(struct trace *trace);
void trace_deinit(struct trace *trace);

/* Each returns the row's index, adding it if it is new. */
uint32_t trace_process(struct trace *trace, int64_t pid);
/* Always adds one. A pid can come twice: after exec, or in containers. */
uint32_t trace_new_process(struct trace *trace, int64_t pid);
uint32_t trace_thread(struct trace *trace, uint32_t process, int64_t tid);
/* A device is known by its UUID where it has one, else by its id. */
uint32_t trace_device(struct trace *trace, struct device device);
/* A new stream is put on the device with that id; a reader that knows better may move it. */
uint32_t trace_stream(struct trace *trace, uint32_t process, int64_t ordinal, int64_t id);
uint32_t trace_type(struct trace *trace, struct operation_type type);
uint32_t trace_frame(struct trace *trace, struct frame frame);
uint32_t trace_site(struct trace *trace, struct site site);
/* Past 65,535 distinct names, which no real trace has, further ones share a row. */
uint16_t trace_api(struct trace *trace, const char *name);

/* The name for one of NCCL's communicators; empty for 0. */
uint32_t trace_communicator(struct trace *trace, uint64_t id);

PRINTF(3) void trace_note(struct trace *trace, const char *code, const char *format, ...);

/* The message of the first note with that code, or NULL. */
const char *trace_find_note(const struct trace *trace, const char *code);

/* Whether a capture, a delay or a duration, and not its work, sets the time to judge it on. */
bool trace_is_timed(const struct trace *trace);

/* Leaves nothing of the command but the names of the program and the script. */
void trace_drop_arguments(struct trace *trace);

/* Adds all rows of `from`, a trace from the same host's clock. The result needs trace_finish. */
void trace_merge(struct trace *into, const struct trace *from);

/* When its first event or timed extent starts; TIME_LIMIT if it has none. */
int64_t trace_first_moment(const struct trace *trace);

/* Sorts and joins the rows. The outcome does not depend on the order they were added in. */
void trace_finish(struct trace *trace);

/* That part of it, for a reader that adds its samples afterwards. */
void trace_order_samples(struct trace *trace);

/* In a finished trace: the thread's first sample that ends at or after `time`; else its end. */
uint32_t trace_sample_from(const struct trace *trace, uint32_t thread, int64_t time);

struct thread_samples {
    const struct sample *first, *end;
    bool is_outside;
};

/* In a finished trace: the thread's samples from inside its process, or else from outside. */
struct thread_samples trace_samples_of(const struct trace *trace, uint32_t thread);

/* In a finished trace: the thread's last call that starts at or before `time`, or NONE. */
uint32_t trace_call_begun_by(const struct trace *trace, uint32_t thread, int64_t time);

/* In a finished trace: the call's link, or NULL. */
const struct link *trace_link_of(const struct trace *trace, uint32_t call);

/* Likewise. */
const struct copy_ends *trace_copy_ends_of(const struct trace *trace, uint32_t call);

/* Adds a kernel's short name, or "copy HtoD (pageable)", "memset" or "graph". */
void operation_type_describe(struct text *out, const struct trace *trace, uint32_t type);

static inline bool code_block_holds(const struct code_block *block, uint32_t line)
{
    return block->first_line <= line && line <= block->last_line;
}

static inline bool extent_is_timed(const struct extent *extent)
{
    return extent->kind == EXTENT_RECORDED || extent->kind == EXTENT_CAPTURED;
}

/* Whether the default window covers it. */
static inline bool extent_is_judged(const struct extent *extent)
{
    return extent_is_timed(extent) || extent->kind == EXTENT_BLOCK;
}

static inline const char *trace_name(const struct trace *trace, uint32_t name)
{
    return names_get(&trace->names, name);
}

static inline const char *trace_api_name(const struct trace *trace, uint32_t api)
{
    return trace_name(trace, trace->apis.items[api].name);
}

static inline const char *call_name(const struct trace *trace, const struct call *call)
{
    return trace_api_name(trace, call->api);
}

static inline struct call_kind call_kind_of(const struct trace *trace, const struct call *call)
{
    return trace->apis.items[call->api].kind;
}

static inline uint32_t call_process(const struct trace *trace, const struct call *call)
{
    return trace->threads.items[call->thread].process;
}

static inline const struct operation_type *operation_type(const struct trace *trace,
                                                          const struct operation *operation)
{
    return &trace->types.items[operation->type];
}

/* A number, below the next function's, that a kernel keeps whatever the shape of its blocks. */
static inline uint32_t operation_identity(const struct trace *trace,
                                          const struct operation *operation)
{
    const struct operation_type *type = operation_type(trace, operation);
    return type->kind == OP_KERNEL ? (uint32_t)trace->types.count + type->name : operation->type;
}

static inline size_t operation_identity_limit(const struct trace *trace)
{
    return trace->types.count + names_count(&trace->names);
}

/* From a file's own figures, which may be anything. */
static inline struct block_shape block_shape_of(int64_t threads, int64_t registers,
                                                int64_t shared_bytes)
{
    bool is_known = threads > 0 && threads <= UINT16_MAX && (uint64_t)registers <= UINT16_MAX &&
                    (uint64_t)shared_bytes <= UINT32_MAX;
    return is_known ? (struct block_shape){(uint16_t)threads, (uint16_t)registers,
                                           (uint32_t)shared_bytes}
                    : (struct block_shape){0};
}

static inline const struct stream *operation_stream(const struct trace *trace,
                                                    const struct operation *operation)
{
    return &trace->streams.items[operation->stream];
}

static inline bool is_pageable_copy(const struct operation_type *type)
{
    return type->source == MEMORY_PAGEABLE || type->destination == MEMORY_PAGEABLE;
}

/* ROCm's traces say only "Host". */
static inline bool may_be_pageable_copy(const struct operation_type *type)
{
    return is_pageable_copy(type) ||
           (type->direction == COPY_TO_DEVICE && type->source == MEMORY_UNKNOWN) ||
           (type->direction == COPY_TO_HOST && type->destination == MEMORY_UNKNOWN);
}

/* The driver stages a pageable upload up to this size in one piece. */
#define SMALL_COPY_BYTES (64 << 10)

/* What a call that launches work waits for before it returns. */
enum launch_wait {
    WAITS_FOR_NOTHING,
    WAITS_FOR_STREAM, /* the work before its own */
    WAITS_FOR_WORK,   /* its own too, or nearly all of it */
};

/* By CUDA's page "API synchronization behavior"; where that says "might", by the times. */
static inline enum launch_wait launch_wait_of(const struct trace *trace, const struct call *call,
                                              const struct operation *operation)
{
    const struct operation_type *type = operation_type(trace, operation);
    struct call_kind kind = call_kind_of(trace, call);
    bool synchronous = !(kind.flags & CALL_ASYNC), waits = false;
    if (kind.flags & CALL_MEMSET) {
        waits = synchronous &&
                (type->destination == MEMORY_PINNED || type->destination == MEMORY_MANAGED);
    } else if (kind.class == CALL_COPY && type->direction == COPY_TO_DEVICE &&
               type->source == MEMORY_PAGEABLE) {
        waits = operation->amount > SMALL_COPY_BYTES && operation->start < call->end;
        if (!waits && synchronous)
            return WAITS_FOR_STREAM;
    } else if (kind.class == CALL_COPY) {
        bool crosses = type->direction == COPY_TO_DEVICE || type->direction == COPY_TO_HOST;
        waits = type->direction == COPY_ON_HOST ||
                (crosses && (synchronous || type->destination == MEMORY_PAGEABLE));
    }
    return waits ? WAITS_FOR_WORK : WAITS_FOR_NOTHING;
}

extern const char *const operation_kind_names[OP_KIND_COUNT];
extern const char *const direction_names[DIRECTION_COUNT];
extern const char *const memory_names[MEMORY_COUNT];
extern const char *const activity_names[ACTIVITY_COUNT];
extern const char *const overhead_kind_names[OVERHEAD_KIND_COUNT];
extern const char *const extent_kind_names[EXTENT_KIND_COUNT];
extern const char *const code_kind_names[CODE_KIND_COUNT];

#endif
