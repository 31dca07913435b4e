/* A made-up CUDA program: what each of its threads does, call by call. Times are nanoseconds. */
#ifndef GPUGAP_TESTS_PROGRAM_H
#define GPUGAP_TESTS_PROGRAM_H

#include "src/base/memory.h"

enum { THREAD_LIMIT = 2, LEGACY = 0, STREAM_LIMIT = 5, MULTIPROCESSORS = 132, SMALL_COPY = 65536 };

enum action {
    DO_KERNEL,
    DO_MEMSET,
    DO_UPLOAD,
    DO_DOWNLOAD,
    DO_SYNC_DEVICE,
    DO_SYNC_STREAM,
    DO_SYNC_EVENT,
    DO_RECORD,
    DO_WAIT_EVENT,
    DO_CALLBACK,
    DO_MALLOC,
    DO_FREE,
    DO_QUERY,
    DO_NOTHING, /* a call that a fix took out */
};

struct instruction {
    enum action action;
    int64_t lead;    /* host code before the call */
    int64_t cost;    /* of the call itself */
    int64_t loading; /* before that, inside the call */
    int64_t length;  /* of a kernel, memset or host function */
    int64_t amount;  /* blocks or bytes */
    int stream, event;
    int name;      /* tells kernels apart */
    int iteration; /* -1 before the loop */
    bool is_synchronous, is_pageable;
    bool skips_barrier; /* it does not wait for the blocking streams, nor they for it */
    bool starts_graph, is_node;
};

struct program {
    struct {
        ARRAY(struct instruction) code;
    } threads[THREAD_LIMIT];
    bool is_blocking[STREAM_LIMIT];
    int iterations;
};

/* A loop on the first thread, and sometimes another on a second. */
void program_generate(uint64_t seed, struct program *program);
void program_copy(const struct program *from, struct program *to);
void program_deinit(struct program *program);

#endif
