#include "simulator.h"

#define NEVER INT64_MAX

/* An H100's, in nanoseconds and bytes a nanosecond. */
enum {
    QUEUE = 1022,
    LATENCY = 2000,
    WAKE = 5000,
    COPY_SETUP = 2000,
    LINK_RATE = 50,
    STAGING_RATE = 10,
    GRAPH_START = 5000,
    NODE_GAP = 300,
    EVENT_LIMIT = 256,
};

/* So many items of each stream. */
struct mark {
    size_t of[STREAM_LIMIT];
};

/* Something in a stream: work, a host function, or the record of or wait for an event. */
struct item {
    const struct instruction *instruction;
    struct timing *timing;
    struct mark after;
    int64_t visible, end;  /* `end` is NEVER until it starts */
    enum action last_work; /* once it has started: its own, or that which it followed */
};

struct stream {
    ARRAY(struct item) items;
    size_t done, queued;
};

struct thread {
    size_t next;
    int phase;
    int64_t wake;      /* it goes on at this time, */
    struct mark waits; /* once these are done */
};

struct machine {
    const struct program *program;
    struct timings *timings;
    int64_t now;
    struct stream streams[STREAM_LIMIT];
    struct thread threads[THREAD_LIMIT];
    struct mark events[EVENT_LIMIT];
    size_t barrier; /* the legacy stream's items that the blocking streams wait for */
};

static bool is_reached(const struct machine *machine, const struct mark *mark)
{
    for (int stream = 0; stream < STREAM_LIMIT; stream++)
        if (machine->streams[stream].done < mark->of[stream])
            return false;
    return true;
}

static struct mark own_stream(const struct machine *machine, int stream)
{
    struct mark mark = {{0}};
    mark.of[stream] = machine->streams[stream].items.count;
    return mark;
}

/* All that the instruction's stream would have to finish first. */
static struct mark before(const struct machine *machine, const struct instruction *instruction)
{
    struct mark mark = own_stream(machine, instruction->stream);
    for (int other = 1; other < STREAM_LIMIT; other++)
        if (instruction->stream == LEGACY && !instruction->skips_barrier &&
            machine->program->is_blocking[other])
            mark.of[other] = machine->streams[other].items.count;
    if (machine->program->is_blocking[instruction->stream])
        mark.of[LEGACY] = machine->barrier;
    return mark;
}

static void enqueue(struct machine *machine, const struct instruction *instruction,
                    struct timing *timing)
{
    struct stream *stream = &machine->streams[instruction->stream];
    struct item item = {instruction, timing, before(machine, instruction), machine->now, NEVER};
    if (instruction->action == DO_WAIT_EVENT) {
        item.after = own_stream(machine, instruction->stream);
        for (int other = 0; other < STREAM_LIMIT; other++)
            if (machine->events[instruction->event].of[other] > item.after.of[other])
                item.after.of[other] = machine->events[instruction->event].of[other];
    }
    if (has_work(instruction)) {
        item.visible += instruction->starts_graph ? GRAPH_START
                        : instruction->is_node    ? 0
                                                  : LATENCY;
        stream->queued += !instruction->is_node;
    }
    *ARRAY_PUSH(&stream->items) = item;
    if (instruction->stream == LEGACY && !instruction->skips_barrier &&
        instruction->action != DO_WAIT_EVENT)
        machine->barrier = stream->items.count;
    if (instruction->action == DO_RECORD)
        machine->events[instruction->event] = own_stream(machine, instruction->stream);
}

static bool is_copy(enum action action)
{
    return action == DO_UPLOAD || action == DO_DOWNLOAD;
}

/* A change of engine takes longer. */
static int64_t gap_after(enum action last, const struct instruction *next)
{
    if (!has_work(next) || next->is_node)
        return has_work(next) ? NODE_GAP : 0;
    if (is_copy(last))
        return is_copy(next->action) ? 1000 : 7000;
    return last == next->action ? 1000 : 1600;
}

/* Returns when the work can start, room apart; NEVER while it must wait for something. */
static int64_t ready_time(const struct machine *machine, const struct stream *stream)
{
    if (stream->done == stream->items.count)
        return NEVER;
    const struct item *item = &stream->items.items[stream->done];
    if (item->end != NEVER || !is_reached(machine, &item->after))
        return NEVER;
    int64_t ready = item->visible;
    for (int other = 0; other < STREAM_LIMIT; other++)
        if (item->after.of[other]) {
            const struct item *last =
                &machine->streams[other].items.items[item->after.of[other] - 1];
            ready = max64(ready, last->end + gap_after(last->last_work, item->instruction));
        }
    return ready;
}

static bool has_room(const struct machine *machine, const struct instruction *wanted)
{
    int64_t blocks = min64(wanted->amount, MULTIPROCESSORS);
    for (const struct stream *stream = machine->streams; stream < machine->streams + STREAM_LIMIT;
         stream++) {
        if (stream->done == stream->items.count || stream->items.items[stream->done].end == NEVER)
            continue;
        const struct instruction *running = stream->items.items[stream->done].instruction;
        if (is_copy(wanted->action) && running->action == wanted->action)
            return false;
        blocks += running->action == DO_KERNEL ? min64(running->amount, MULTIPROCESSORS) : 0;
    }
    return wanted->action != DO_KERNEL || blocks <= MULTIPROCESSORS;
}

static int64_t length_of(const struct instruction *instruction)
{
    if (!is_copy(instruction->action))
        return instruction->length;
    bool is_slow = instruction->action == DO_DOWNLOAD && instruction->is_pageable;
    return COPY_SETUP + instruction->amount / (is_slow ? STAGING_RATE : LINK_RATE);
}

/* An event passes on the kind of the work that it waited for. */
static enum action work_before(const struct machine *machine, const struct item *item)
{
    const struct item *latest = NULL;
    for (int other = 0; other < STREAM_LIMIT && !has_work(item->instruction); other++)
        if (item->after.of[other]) {
            const struct item *last =
                &machine->streams[other].items.items[item->after.of[other] - 1];
            latest = !latest || last->end > latest->end ? last : latest;
        }
    if (has_work(item->instruction))
        return item->instruction->action;
    return latest && item->instruction->action != DO_CALLBACK ? latest->last_work : DO_KERNEL;
}

/* Of the work that is ready and has room, starts that which has waited longest. */
static bool start_work(struct machine *machine)
{
    struct item *chosen = NULL;
    int64_t earliest = machine->now + 1;
    for (struct stream *stream = machine->streams; stream < machine->streams + STREAM_LIMIT;
         stream++) {
        int64_t ready = ready_time(machine, stream);
        if (ready < earliest && has_room(machine, stream->items.items[stream->done].instruction)) {
            chosen = &stream->items.items[stream->done];
            earliest = ready;
        }
    }
    if (!chosen)
        return false;
    chosen->end = machine->now + length_of(chosen->instruction);
    chosen->last_work = work_before(machine, chosen);
    chosen->timing->work_start = machine->now;
    chosen->timing->work_end = chosen->end;
    machine->timings->lacked_room |= earliest < machine->now;
    if (has_work(chosen->instruction))
        machine->timings->end = max64(machine->timings->end, chosen->end);
    return true;
}

static bool end_work(struct machine *machine)
{
    for (struct stream *stream = machine->streams; stream < machine->streams + STREAM_LIMIT;
         stream++)
        if (stream->done < stream->items.count &&
            stream->items.items[stream->done].end <= machine->now) {
            const struct instruction *over = stream->items.items[stream->done++].instruction;
            stream->queued -= has_work(over) && !over->is_node;
            return true;
        }
    return false;
}

/* What a call waits for before it does anything itself. */
static struct mark first_wait(const struct machine *machine, const struct instruction *instruction)
{
    struct mark mark = {{0}};
    switch (instruction->action) {
    case DO_SYNC_DEVICE:
    case DO_FREE:
        for (int stream = 0; stream < STREAM_LIMIT; stream++)
            mark.of[stream] = machine->streams[stream].items.count;
        return mark;
    case DO_SYNC_STREAM:
        return instruction->stream == LEGACY ? before(machine, instruction)
                                             : own_stream(machine, instruction->stream);
    case DO_SYNC_EVENT:
        return machine->events[instruction->event];
    case DO_UPLOAD:
        return instruction->is_synchronous && instruction->is_pageable
                   ? before(machine, instruction)
                   : mark;
    default:
        return mark;
    }
}

static bool waits_for_own_work(const struct instruction *instruction)
{
    return instruction->action == DO_DOWNLOAD
               ? instruction->is_synchronous || instruction->is_pageable
               : instruction->action == DO_UPLOAD && instruction->is_synchronous &&
                     !instruction->is_pageable;
}

enum { HOST_CODE, ENTER, OWN_WORK, SUBMIT, WAKE_UP, RETURN };

static bool run_thread(struct machine *machine, int number)
{
    struct thread *thread = &machine->threads[number];
    if (thread->next == machine->program->threads[number].code.count ||
        thread->wake > machine->now || !is_reached(machine, &thread->waits))
        return false;
    const struct instruction *instruction =
        &machine->program->threads[number].code.items[thread->next];
    struct timing *timing = &machine->timings->of[number][thread->next];
    enum action action = instruction->action;
    int64_t delay = 0;
    switch (thread->phase) {
    case HOST_CODE:
        delay = instruction->lead;
        break;
    case ENTER:
        timing->call_start = machine->now;
        delay = instruction->loading;
        thread->waits = first_wait(machine, instruction);
        break;
    case OWN_WORK:
        delay = instruction->cost + (action == DO_UPLOAD && instruction->is_pageable
                                         ? instruction->amount / STAGING_RATE
                                         : 0);
        break;
    case SUBMIT:
        if (has_work(instruction) && !instruction->is_node &&
            machine->streams[instruction->stream].queued == QUEUE) {
            machine->timings->queue_filled = true;
            return false;
        }
        if (has_work(instruction) || action == DO_RECORD || action == DO_WAIT_EVENT ||
            action == DO_CALLBACK)
            enqueue(machine, instruction, timing);
        if (waits_for_own_work(instruction))
            thread->waits = own_stream(machine, instruction->stream);
        break;
    case WAKE_UP:
        delay = waits_for_own_work(instruction) ? WAKE : 0;
        break;
    default:
        timing->call_end = machine->now;
        thread->next++;
    }
    thread->phase = (thread->phase + 1) % (RETURN + 1);
    thread->wake = machine->now + delay;
    return true;
}

static int64_t next_moment(const struct machine *machine)
{
    int64_t times[THREAD_LIMIT + 2 * STREAM_LIMIT], next = NEVER;
    size_t count = 0;
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        times[count++] = machine->threads[thread].wake;
    for (const struct stream *stream = machine->streams; stream < machine->streams + STREAM_LIMIT;
         stream++) {
        times[count++] = ready_time(machine, stream);
        times[count++] =
            stream->done < stream->items.count ? stream->items.items[stream->done].end : NEVER;
    }
    for (size_t i = 0; i < count; i++)
        next = times[i] > machine->now ? min64(next, times[i]) : next;
    return next;
}

void simulate(const struct program *program, struct timings *timings)
{
    *timings = (struct timings){0};
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        timings->of[thread] = allocate(program->threads[thread].code.count, sizeof(struct timing));
    OWNED struct machine *machine = allocate(1, sizeof *machine);
    *machine = (struct machine){program, timings};
    for (; machine->now != NEVER; machine->now = next_moment(machine))
        while (end_work(machine) || run_thread(machine, 0) || run_thread(machine, 1) ||
               start_work(machine))
            ;
    for (int stream = 0; stream < STREAM_LIMIT; stream++)
        array_deinit(&machine->streams[stream].items);
}

void timings_deinit(struct timings *timings)
{
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        release(timings->of[thread]);
}
