/*
 * The spool: what the collector appends to one file per process, and the settings it is started
 * with. Shared by the collector and its reader, so this header depends on nothing.
 *
 * A file is a `spool_header`, then records in the machine's byte order. Each record starts with a
 * `spool_record` whose size is a multiple of 8. Readers skip types they do not know and bytes past
 * the fields they know, so both may be added within a version.
 *
 * Strings and stacks are named by a 64-bit hash of their content, and defined before their first
 * use, perhaps more than once. The collector therefore keeps no table that grows. Hash 0 is "none".
 * Times are nanoseconds of CLOCK_REALTIME, CUPTI's default clock.
 *
 * A long spool comes in pieces: NAME.spool, then NAME+NUMBER+TIME.spool. Each has a header and
 * defines anew all that it uses, so the earlier ones can be deleted. A reader that starts at a
 * later piece lacks only the ranges that were open, and the sites of a few calls.
 */
#ifndef GPUGAP_SPOOL_FORMAT_H
#define GPUGAP_SPOOL_FORMAT_H

#include <inttypes.h>

#define SPOOL_MAGIC "GPUGAPSP"
#define SPOOL_VERSION 1
#define SPOOL_SUFFIX ".spool"
#define SPOOL_MAX_STRING 65536 /* longer names are cut */
#define SPOOL_MAX_RECORD (1u << 20)
#define SPOOL_NONE UINT32_MAX
#define SPOOL_MOST_SAMPLE_RATE 10000
#define SPOOL_PIECE_NAME "+%" PRIu32 "+%" PRIu64    /* goes before the suffix */
#define SPOOL_WATCHED_PIECE_NS UINT64_C(2000000000) /* under watch, none is longer */

/* The collector's settings. Without the first it does nothing. */
#define SPOOL_ENV_FOLDER "GPUGAP_SPOOL"
#define SPOOL_ENV_FROM "GPUGAP_FROM_NS"
#define SPOOL_ENV_UNTIL "GPUGAP_UNTIL_NS"
#define SPOOL_ENV_MAX_BYTES "GPUGAP_MAX_BYTES"
#define SPOOL_ENV_GRAPH_NODES "GPUGAP_GRAPH_NODES"
#define SPOOL_ENV_NO_SITES "GPUGAP_NO_CALL_SITES"
#define SPOOL_ENV_DEVICE_BUFFERS "GPUGAP_DEVICE_BUFFERS"
#define SPOOL_ENV_CUPTI "GPUGAP_CUPTI"
#define SPOOL_ENV_SAMPLE_RATE "GPUGAP_SAMPLE_RATE"
#define SPOOL_ENV_AVOID "GPUGAP_AVOID"     /* the spool_sources whose system calls would be fatal */
#define SPOOL_ENV_FILTERS "GPUGAP_FILTERS" /* the seccomp filters under which that was tried */
#define SPOOL_ENV_CPU_TIMER "GPUGAP_CPU_TIMER"
#define SPOOL_ENV_PIECE_BYTES "GPUGAP_PIECE_BYTES" /* without it, a spool is one file */
/* Under 'gpugap watch', how long CUPTI may withhold records. The oldest pieces go at the limit. */
#define SPOOL_ENV_WATCH "GPUGAP_WATCH_NS"
#define SPOOL_STOP_FILE "stop" /* in the folder: ends every process's recording */

/* Where launchers put a process's rank and the number of ranks, the most specific first. */
#define SPOOL_RANK_VARIABLES \
    "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"
#define SPOOL_SIZE_VARIABLES \
    "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_NTASKS"

struct spool_header {
    char magic[8];
    uint32_t version;
    uint32_t
        pid; /* 0 in the spool of workers, which the command writes and which has no end mark */
};

enum spool_type {
    SPOOL_STRING = 1,
    SPOOL_PROCESS,
    SPOOL_DEVICE,
    SPOOL_API,
    SPOOL_CALL,
    SPOOL_OPERATION,
    SPOOL_LINK,
    SPOOL_ALLOCATION,
    SPOOL_OVERHEAD,
    SPOOL_RANGE_EDGE,
    SPOOL_RANGE_RESET,
    SPOOL_MODULE,
    SPOOL_NATIVE_STACK,
    SPOOL_PYTHON_STACK,
    SPOOL_SITE,
    SPOOL_LOST,
    SPOOL_CLOCK,
    SPOOL_NOTE,
    SPOOL_END,
    SPOOL_FAULT,
    SPOOL_SAMPLING,
    SPOOL_MAPPING,
    SPOOL_STACK_COPY,
    SPOOL_SAMPLE,
    SPOOL_SPAN,
    SPOOL_EXCHANGE,
    SPOOL_BOARD,
    SPOOL_WORKER,
    SPOOL_COPY_ENDS,
    SPOOL_PIECE,
    SPOOL_NEXT_PIECE,    /* only a head: this piece ends, and a header follows */
    SPOOL_SAMPLER_RESET, /* only a head: all images are zeros again, and all is defined anew */
    SPOOL_WHOLE,
};

struct spool_record {
    uint32_t size;
    uint32_t type;
};

/* Followed by the text and at least one NUL. */
struct spool_string {
    struct spool_record head;
    uint64_t id;
};

enum { SPOOL_HAS_SITES = 1, SPOOL_HAS_GRAPH_NODES = 2, SPOOL_HAS_LAUNCH_STACKS = 4 };

struct spool_process {
    struct spool_record head;
    uint64_t time, host, program, cupti_path;
    uint32_t cupti_version, features;
    int32_t rank;      /* -1: none */
    uint32_t job_size; /* in ranks; 0: unknown */
};

struct spool_device {
    struct spool_record head;
    uint64_t name;
    uint8_t uuid[16];
    uint32_t id, multiprocessors, compute_major, compute_minor;
};

/* Names the `api` numbers that calls use. */
struct spool_api {
    struct spool_record head;
    uint64_t name;
    uint32_t api, unused;
};

struct spool_call {
    struct spool_record head;
    uint64_t start, end;
    uint32_t thread, correlation, api, status;
};

enum spool_operation_kind { SPOOL_KERNEL, SPOOL_COPY, SPOOL_MEMSET, SPOOL_GRAPH };

struct spool_operation {
    struct spool_record head;
    uint64_t start, end, name;
    uint64_t amount; /* bytes, or a kernel's blocks */
    uint32_t device, stream, correlation;
    union {
        uint32_t peer;         /* the other device of a peer copy, else SPOOL_NONE */
        uint32_t shared_bytes; /* of a block, where `threads` is not 0 */
    };
    uint8_t kind;
    uint8_t direction, source, destination; /* CUPTI's copy and memory kinds */
    uint16_t threads, registers;            /* of a block, and of a thread; 0: unknown */
};

/* The two ends of the copy that a call makes, each a hash of its address. */
struct spool_copy_ends {
    struct spool_record head;
    uint64_t time;
    uint32_t correlation, source, destination, unused;
};

/* The stream and event that a call names. */
struct spool_link {
    struct spool_record head;
    uint64_t time;
    uint32_t correlation, stream, event, unused;
};

struct spool_allocation {
    struct spool_record head;
    uint64_t time, address, bytes, release_threshold;
    uint32_t correlation;
    uint8_t memory, is_free, is_pooled, unused;
};

struct spool_overhead {
    struct spool_record head;
    uint64_t start, end;
    uint32_t thread;
    uint32_t kind; /* CUPTI's overhead kind */
};

enum spool_edge { SPOOL_PUSH, SPOOL_POP, SPOOL_START, SPOOL_STOP };

/* Push and pop pair by thread and domain; start and stop by `id`. A later name wins. */
struct spool_range_edge {
    struct spool_record head;
    uint64_t time, name, domain, id;
    uint32_t thread, edge;
};

/* Edges were dropped here, so open ranges cannot be paired; or all ranges so far are a parent's. */
struct spool_range_reset {
    struct spool_record head;
    uint32_t dropped, forked;
};

/* A call of NCCL's that moves data. Its kernel is the next of NCCL's that the thread launches. */
struct spool_exchange {
    struct spool_record head;
    uint64_t time, name, communicator, bytes;
    uint64_t
        number; /* among the communicator's calls with that name and peer, from 1; 0: unknown */
    uint32_t thread;
    int32_t peer, rank, size; /* within the communicator; -1, -1 and 0: none or unknown */
};

/* Size and time let the reader refuse symbols from a file that has since been rebuilt. */
struct spool_module {
    struct spool_record head;
    uint64_t path, bytes, modified;
};

struct spool_native_frame {
    uint64_t module, offset; /* of the return address, from the module's load bias */
};

struct spool_python_frame {
    uint64_t file, function;
    uint32_t line, unused;
};

/* Followed by native or Python frames, innermost first. */
struct spool_stack {
    struct spool_record head;
    uint64_t id;
};

/* Precedes the call that it belongs to. */
struct spool_site {
    struct spool_record head;
    uint64_t native_stack, python_stack;
    uint32_t correlation, unused;
};

struct spool_lost {
    struct spool_record head;
    uint64_t start, end, count;
};

/* Three clocks read together. */
struct spool_clock {
    struct spool_record head;
    uint64_t realtime, monotonic, cupti;
};

struct spool_note {
    struct spool_record head;
    uint64_t code, message;
};

/* A call has reported that a kernel faulted. The call's own record may never be saved. */
struct spool_fault {
    struct spool_record head;
    uint32_t status, unused;
};

/* What the sampler reads. A machine may refuse any of them. */
enum spool_source {
    SPOOL_SOURCE_MEMORY = 1,  /* process_vm_readv: Python's stacks, and those of blocked threads */
    SPOOL_SOURCE_SYSCALL = 2, /* /proc's "syscall": what a thread is blocked in */
    SPOOL_SOURCE_SCHEDSTAT = 4,  /* /proc's "schedstat": its waits for a CPU */
    SPOOL_SOURCE_PERF = 8,       /* perf events: the stacks of running native code */
    SPOOL_SOURCE_PYTHON = 16,    /* the layout of the program's interpreter, if it has one */
    SPOOL_SOURCE_OWN_FILES = 32, /* close_range, which hides its descriptors; never missed */
    SPOOL_SOURCE_TIMER = 64,     /* stands in for perf events, where no Python frames are read */
    SPOOL_SOURCE_EXTRAS = 128,   /* prctl, statfs, statx, sched_getaffinity, unlink; never missed */
    SPOOL_SOURCE_WORKERS = 256,  /* the command's leave to read the processes that it started */
    SPOOL_SOURCE_SOCKETS = 512,  /* netlink's list of sockets; never missed */
};

struct spool_sampling {
    struct spool_record head;
    uint32_t rate, missing; /* samples a second; spool_sources */
};

/* Where a module's code lies from now on. It replaces any that it overlaps. */
struct spool_mapping {
    struct spool_record head;
    uint64_t path, bias, start, end;
};

enum { SPOOL_IMAGES = 32, SPOOL_IMAGE_WORDS = 8192, SPOOL_WORD_BITS = 48 };

/*
 * The top of a sampled thread's stack, for the reader to unwind. Both sides keep an image of each
 * thread's stack, all zeros at first, in which the word at an address has the index
 * (address / 8) % SPOOL_IMAGE_WORDS. The record is followed by the words that have changed, each as
 * index << SPOOL_WORD_BITS | value. A word that points neither at code nor into the stack is kept
 * as 0, so the spool holds none of the program's data.
 */
struct spool_stack_copy {
    struct spool_record head;
    uint64_t pc, sp, bp; /* `bp` is 0 where it is not known */
    uint32_t image, words;
};

enum spool_state {
    SPOOL_RUNNING,
    SPOOL_COLLECTING,
    SPOOL_WANTS_GIL,
    SPOOL_WANTS_CPU,
    SPOOL_LOCKED,
    SPOOL_SLEEPING,
    SPOOL_READS_FILE,
    SPOOL_WRITES_FILE,
    SPOOL_READS_PEER, /* a pipe or a socket, or a poll of them */
    SPOOL_WRITES_PEER,
    SPOOL_BLOCKED, /* in something else, or in what cannot be told */
};

enum spool_native {
    SPOOL_NO_COPY,
    SPOOL_LAST_COPY, /* the image's last stack copy is this sample's */
    SPOOL_IN_KERNEL, /* it ran in the kernel, somewhere between that copy and the next */
    SPOOL_AS_BEFORE, /* a worker's: as in its last sample that ran, or its last that did not */
};

/* What the command saw of a thread, besides its state. */
enum spool_sign {
    SPOOL_WROTE = 1,     /* since the look before */
    SPOOL_SERVES = 2,    /* it waits on a socket that listens, or on one accepted and answered */
    SPOOL_FETCHES = 4,   /* it waits on another TCP connection */
    SPOOL_TIMED_OUT = 8, /* the wait lasted as long as its timeout */
};

/* A thread as seen at one moment, or all through a stretch in which it did not run. */
struct spool_sample {
    struct spool_record head;
    uint64_t start, end;
    uint64_t python_stack, holder_stack; /* its own, and that of the GIL's holder */
    uint64_t detail;                     /* the system call, or why there was no CPU */
    uint32_t thread;
    uint32_t weight; /* the time that one look stands for; 0 if the stretch was measured */
    uint8_t state, native, image, signs, unused[4];
};

/* The first record: where the process keeps what collectors/guest/sampler/board.h describes. */
struct spool_board {
    struct spool_record head;
    uint64_t address, token;
};

/* In the spool of workers: the process that the next samples and mappings are of. */
struct spool_worker {
    struct spool_record head;
    uint64_t id; /* new after exec, and when the process starts CUDA */
    uint64_t program;
    uint32_t pid, parent;
    uint32_t cpu_hundredths; /* that its affinity and its quota allow */
    uint32_t has_spool;
};

/* The time that the process was recorded for. A later one replaces an earlier. */
struct spool_span {
    struct spool_record head;
    uint64_t cuda_start, from;
    uint64_t until;    /* 0 while it goes on, and where the last records were cut off */
    uint32_t is_timed; /* a capture, a delay or a duration set an end of it */
    uint32_t is_block; /* the program set both */
};

/* The first record of each piece after the first, which has number 0. */
struct spool_piece {
    struct spool_record head;
    uint64_t time;
    uint32_t number, unused;
};

/* All work that had finished by then is in the spool. Only under watch. */
struct spool_whole {
    struct spool_record head;
    uint64_t time;
};

enum spool_ending { SPOOL_EXITED, SPOOL_LIMIT_REACHED, SPOOL_FAILED, SPOOL_OUT_OF_ROOM };

/* The last record. A spool without one was cut short. */
struct spool_end {
    struct spool_record head;
    uint64_t time;
    uint32_t ending, unused;
};

#define SPOOL_SIZE_IS(name, size) _Static_assert(sizeof(struct spool_##name) == (size), #name)
SPOOL_SIZE_IS(header, 16);
SPOOL_SIZE_IS(string, 16);
SPOOL_SIZE_IS(process, 56);
SPOOL_SIZE_IS(device, 48);
SPOOL_SIZE_IS(api, 24);
SPOOL_SIZE_IS(call, 40);
SPOOL_SIZE_IS(operation, 64);
SPOOL_SIZE_IS(copy_ends, 32);
SPOOL_SIZE_IS(link, 32);
SPOOL_SIZE_IS(allocation, 48);
SPOOL_SIZE_IS(overhead, 32);
SPOOL_SIZE_IS(range_edge, 48);
SPOOL_SIZE_IS(range_reset, 16);
SPOOL_SIZE_IS(exchange, 64);
SPOOL_SIZE_IS(module, 32);
SPOOL_SIZE_IS(native_frame, 16);
SPOOL_SIZE_IS(python_frame, 24);
SPOOL_SIZE_IS(stack, 16);
SPOOL_SIZE_IS(site, 32);
SPOOL_SIZE_IS(lost, 32);
SPOOL_SIZE_IS(clock, 32);
SPOOL_SIZE_IS(note, 24);
SPOOL_SIZE_IS(fault, 16);
SPOOL_SIZE_IS(sampling, 16);
SPOOL_SIZE_IS(mapping, 40);
SPOOL_SIZE_IS(stack_copy, 40);
SPOOL_SIZE_IS(sample, 64);
SPOOL_SIZE_IS(board, 24);
SPOOL_SIZE_IS(worker, 40);
SPOOL_SIZE_IS(span, 40);
SPOOL_SIZE_IS(piece, 24);
SPOOL_SIZE_IS(whole, 16);
SPOOL_SIZE_IS(end, 24);

/* Initialises the `head` of a record of fixed size. */
#define SPOOL_HEAD(name, type) .head = {sizeof(struct spool_##name), type}

#endif
