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
 */
#ifndef GPUGAP_SPOOL_FORMAT_H
#define GPUGAP_SPOOL_FORMAT_H

#include <stdint.h>

#define SPOOL_MAGIC "GPUGAPSP"
#define SPOOL_VERSION 1
#define SPOOL_SUFFIX ".spool"
#define SPOOL_MAX_STRING 65536 /* longer names are cut */
#define SPOOL_MAX_RECORD (1u << 20)
#define SPOOL_NONE UINT32_MAX

/* The collector's settings. Without the first it does nothing. */
#define SPOOL_ENV_FOLDER "GPUGAP_SPOOL"
#define SPOOL_ENV_FROM "GPUGAP_FROM_NS"
#define SPOOL_ENV_UNTIL "GPUGAP_UNTIL_NS"
#define SPOOL_ENV_MAX_BYTES "GPUGAP_MAX_BYTES"
#define SPOOL_ENV_GRAPH_NODES "GPUGAP_GRAPH_NODES"
#define SPOOL_ENV_NO_SITES "GPUGAP_NO_CALL_SITES"
#define SPOOL_ENV_DEVICE_BUFFERS "GPUGAP_DEVICE_BUFFERS"
#define SPOOL_ENV_CUPTI "GPUGAP_CUPTI"
#define SPOOL_STOP_FILE "stop" /* in the folder: ends every process's recording */

/* Where launchers put a process's rank, the most specific first. */
#define SPOOL_RANK_VARIABLES \
    "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"

struct spool_header {
    char magic[8];
    uint32_t version;
    uint32_t pid;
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

enum { SPOOL_HAS_SITES = 1, SPOOL_HAS_GRAPH_NODES = 2 };

struct spool_process {
    struct spool_record head;
    uint64_t time, host, program, cupti_path;
    uint32_t cupti_version, features;
    int32_t rank; /* -1: none */
    uint32_t unused;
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
    uint32_t peer; /* the other device of a peer copy, else SPOOL_NONE */
    uint8_t kind;
    uint8_t direction, source, destination; /* CUPTI's copy and memory kinds */
    uint32_t unused;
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

enum spool_ending { SPOOL_EXITED, SPOOL_LIMIT_REACHED, SPOOL_FAILED };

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
SPOOL_SIZE_IS(link, 32);
SPOOL_SIZE_IS(allocation, 48);
SPOOL_SIZE_IS(overhead, 32);
SPOOL_SIZE_IS(range_edge, 48);
SPOOL_SIZE_IS(range_reset, 16);
SPOOL_SIZE_IS(module, 32);
SPOOL_SIZE_IS(native_frame, 16);
SPOOL_SIZE_IS(python_frame, 24);
SPOOL_SIZE_IS(stack, 16);
SPOOL_SIZE_IS(site, 32);
SPOOL_SIZE_IS(lost, 32);
SPOOL_SIZE_IS(clock, 32);
SPOOL_SIZE_IS(note, 24);
SPOOL_SIZE_IS(fault, 16);
SPOOL_SIZE_IS(end, 24);

/* Initialises the `head` of a record of fixed size. */
#define SPOOL_HEAD(name, type) .head = {sizeof(struct spool_##name), type}

#endif
