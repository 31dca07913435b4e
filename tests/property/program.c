#include "program.h"

#include "tests/unit/unit.h"

enum { US = 1000, LONGEST_BODY = 14, STREAMS_A_THREAD = 2 };

struct writer {
    uint64_t seed;
    struct program *program;
    int streams[3], stream_count; /* those of the thread being written */
    int first_event;
    int64_t blocks[2]; /* the sizes of its kernels */
    bool has[DO_NOTHING], has_pauses;
    int64_t start_up; /* host code before the loops, which then start together */
    ARRAY(struct instruction) body;
};

static int64_t between(struct writer *writer, int64_t least, int64_t most)
{
    return least + draw(&writer->seed, most - least + 1);
}

static bool one_in(struct writer *writer, int64_t count)
{
    return draw(&writer->seed, count) == 0;
}

static int any_stream(struct writer *writer)
{
    return writer->streams[draw(&writer->seed, writer->stream_count)];
}

static struct instruction *add(struct writer *writer, enum action action, int stream)
{
    bool pauses = writer->has_pauses && one_in(writer, 6);
    struct instruction *added = ARRAY_PUSH(&writer->body);
    *added = (struct instruction){
        action, pauses ? between(writer, 150 * US, 1500 * US) : between(writer, US, 25 * US),
        5 * US, .stream = stream, .name = (int)writer->body.count};
    return added;
}

static void add_kernel(struct writer *writer, int stream, int64_t shortest, int64_t longest)
{
    struct instruction *kernel = add(writer, DO_KERNEL, stream);
    kernel->length = between(writer, shortest, longest);
    kernel->amount = writer->blocks[draw(&writer->seed, 2)];
}

static void add_copy(struct writer *writer, enum action action)
{
    bool is_synchronous = one_in(writer, 3);
    struct instruction *copy = add(writer, action, is_synchronous ? LEGACY : any_stream(writer));
    copy->is_synchronous = is_synchronous;
    copy->is_pageable = one_in(writer, 2);
    copy->amount = one_in(writer, 2) ? between(writer, 4, 4096) : between(writer, 1 << 20, 8 << 20);
}

static void add_statement(struct writer *writer, enum action action)
{
    int stream = any_stream(writer), event = writer->first_event + (int)writer->body.count;
    switch (action) {
    case DO_MEMSET:
        *add(writer, DO_MEMSET, LEGACY) = (struct instruction){
            DO_MEMSET, 2 * US, 5 * US, .length = 2 * US, .amount = 4096, .is_synchronous = true};
        break;
    case DO_UPLOAD:
    case DO_DOWNLOAD:
        add_copy(writer, action);
        break;
    case DO_SYNC_EVENT:
    case DO_WAIT_EVENT:
        add(writer, DO_RECORD, stream)->event = event;
        add_kernel(writer, any_stream(writer), 20 * US, 400 * US);
        add(writer, action, any_stream(writer))->event = event;
        break;
    case DO_CALLBACK:
        add(writer, DO_CALLBACK, stream)->length = between(writer, 50 * US, 400 * US);
        add_kernel(writer, stream, 20 * US, 400 * US);
        break;
    case DO_MALLOC:
    case DO_FREE:
        add(writer, DO_MALLOC, stream)->cost = between(writer, 20 * US, 300 * US);
        add_kernel(writer, stream, 20 * US, 400 * US);
        add(writer, DO_FREE, stream)->cost = between(writer, 20 * US, 200 * US);
        break;
    case DO_QUERY:
        add(writer, DO_QUERY, stream)->cost = between(writer, 20 * US, 500 * US);
        break;
    case DO_SYNC_DEVICE:
    case DO_SYNC_STREAM:
        add(writer, action, stream);
        break;
    default:
        for (int64_t left = one_in(writer, 4) ? between(writer, 4, 12) : 0; left > 0; left--)
            add_kernel(writer, stream, 3 * US, 20 * US);
        add_kernel(writer, stream, 20 * US, 600 * US);
    }
}

/* The host gets over a thousand launches ahead, and so fills the queue, and then pauses. */
static void add_flood(struct writer *writer)
{
    writer->has_pauses = false;
    for (int64_t left = between(writer, 300, 1500); left > 0; left--)
        add_kernel(writer, writer->streams[0], 110 * US, 130 * US);
    add_kernel(writer, writer->streams[0], 110 * US, 130 * US);
    ARRAY_LAST(&writer->body)->lead = between(writer, 20000 * US, 200000 * US);
}

static void choose_habits(struct writer *writer, int thread)
{
    static const int64_t sizes[] = {8, 40, 66, 100, 132, 4000};
    writer->stream_count = 0;
    for (int i = 0, count = 1 + one_in(writer, 2); i < count; i++)
        writer->streams[writer->stream_count++] = 1 + thread * STREAMS_A_THREAD + i;
    if (one_in(writer, 3))
        writer->streams[one_in(writer, 2) ? writer->stream_count++ : 0] = LEGACY;
    writer->first_event = 100 * thread;
    writer->has_pauses = one_in(writer, 2);
    for (size_t i = 0; i < COUNT_OF(writer->blocks); i++)
        writer->blocks[i] = sizes[draw(&writer->seed, COUNT_OF(sizes))];
    for (enum action action = 0; action < DO_NOTHING; action++)
        writer->has[action] = action == DO_KERNEL || one_in(writer, 4);
}

static int64_t jitter(struct writer *writer, int64_t time)
{
    return time + time * between(writer, -100, 100) / 1000;
}

static void write_thread(struct writer *writer, int thread, bool floods)
{
    choose_habits(writer, thread);
    writer->body.count = 0;
    add_kernel(writer, writer->streams[0], 50 * US, 600 * US);
    for (int64_t length = between(writer, 2, LONGEST_BODY); (int64_t)writer->body.count < length;) {
        enum action action = (enum action)draw(&writer->seed, DO_NOTHING);
        if (writer->has[action])
            add_statement(writer, action);
    }
    if (floods)
        add_flood(writer);
    bool loads = one_in(writer, 6);
    __typeof__(&writer->program->threads[thread].code) code =
        &writer->program->threads[thread].code;
    *ARRAY_PUSH(code) = (struct instruction){
        DO_KERNEL,   (1 + 50 * thread) * US,       5 * US,         .length = 10 * US,
        .amount = 8, .stream = writer->streams[0], .iteration = -1};
    /* The window has begun when this returns, so no later call has a part before it. */
    *ARRAY_PUSH(code) = (struct instruction){
        DO_RECORD,      US, 5 * US, .stream = writer->streams[0], .event = writer->first_event + 99,
        .iteration = -1};
    if (writer->start_up) {
        struct instruction again = code->items[0];
        *ARRAY_PUSH(code) = again;
        ARRAY_LAST(code)->lead = writer->start_up;
    }
    for (int iteration = 0; iteration < writer->program->iterations; iteration++)
        ARRAY_EACH (statement, &writer->body) {
            struct instruction *made = ARRAY_PUSH(code);
            *made = *statement;
            made->iteration = iteration;
            made->lead = jitter(writer, made->lead);
            made->cost = jitter(writer, made->cost);
            made->length = jitter(writer, made->length);
            if (loads && iteration == 0 &&
                (made->action == DO_KERNEL || made->action == DO_QUERY) && one_in(writer, 2))
                made->loading = between(writer, 200 * US, 3000 * US);
        }
}

void program_generate(uint64_t seed, struct program *program)
{
    struct writer writer = {.seed = seed * UINT64_C(0x9e3779b97f4a7c15), .program = program};
    bool floods = one_in(&writer, 12), are_blocking = one_in(&writer, 2);
    *program = (struct program){
        .iterations = (int)(floods ? between(&writer, 4, 6) : between(&writer, 15, 40))};
    for (int stream = 1; stream <= THREAD_LIMIT * STREAMS_A_THREAD; stream++)
        program->is_blocking[stream] = are_blocking != one_in(&writer, 8);
    writer.start_up = one_in(&writer, 6) ? between(&writer, 10000 * US, 100000 * US) : 0;
    write_thread(&writer, 0, floods);
    if (one_in(&writer, 4))
        write_thread(&writer, 1, false);
    array_deinit(&writer.body);
}

void program_copy(const struct program *from, struct program *to)
{
    *to = *from;
    for (size_t thread = 0; thread < THREAD_LIMIT; thread++) {
        to->threads[thread].code.raw = (struct array){0};
        ARRAY_EACH (instruction, &from->threads[thread].code)
            *ARRAY_PUSH(&to->threads[thread].code) = *instruction;
    }
}

void program_deinit(struct program *program)
{
    for (size_t thread = 0; thread < THREAD_LIMIT; thread++)
        array_deinit(&program->threads[thread].code);
}
