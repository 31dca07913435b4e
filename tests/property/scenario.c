#include "scenario.h"

#include "tests/unit/unit.h"

enum { THREADS = 4, STREAMS = 2 };

struct generator {
    struct scenario *scenario;
    uint64_t seed;
    uint32_t correlations[THREADS / 2];
};

struct stream_state {
    int64_t free;
    bool held;
};

static int add(struct generator *generator, struct event event)
{
    *ARRAY_PUSH(&generator->scenario->events) = event;
    return (int)generator->scenario->events.count - 1;
}

static int64_t ticks(struct generator *generator, int64_t limit)
{
    return TICK * draw(&generator->seed, limit);
}

static void launch(struct generator *generator, int call, enum operation_kind kind,
                   struct stream_state *stream)
{
    struct event by = generator->scenario->events.items[call];
    bool orphan = !stream->held && draw(&generator->seed, 15) == 0;
    for (int nodes = strstr(by.api, "Graph") ? 3 : 1; nodes > 0; nodes--) {
        int64_t start = max64(by.start, stream->free) + TICK +
                        ticks(generator, draw(&generator->seed, 6) ? 9 : 90);
        stream->free = start + TICK + ticks(generator, 25);
        add(generator, (struct event){EVENT_OPERATION, start, stream->free, by.thread,
                                      orphan ? 0 : by.correlation, by.stream, .operation = kind,
                                      .launch = orphan ? -1 : call, .held = stream->held});
        stream->held = false;
    }
}

static void run_thread(struct generator *generator, int thread)
{
    static const struct {
        const char *api;
        enum cause cause;
        int operation;
    } apis[] = {{"cudaLaunchKernel_v7000", CAUSE_LAUNCH, OP_KERNEL},
                {"cuLaunchKernel", CAUSE_LAUNCH, OP_KERNEL},
                {"cudaGraphLaunch", CAUSE_LAUNCH, OP_KERNEL},
                {"cudaMemsetAsync_ptsz", CAUSE_LAUNCH, OP_MEMSET},
                {"cudaMemcpyAsync", CAUSE_COPY, OP_COPY},
                {"cudaMalloc", CAUSE_ALLOCATION, -1},
                {"cudaFree", CAUSE_ALLOCATION, -1},
                {"cudaStreamSynchronize", CAUSE_SYNC, -1},
                {"cudaGetDeviceProperties", CAUSE_API, -1},
                {"cuModuleLoadData", CAUSE_LOADING, -1},
                {"cudaLaunchHostFunc", CAUSE_LAUNCH, -1}};
    struct stream_state streams[STREAMS] = {{0}};
    int64_t now = 100 * (int64_t)TICK + ticks(generator, 300);
    for (int64_t step = 0, steps = 1 + draw(&generator->seed, 40); step < steps; step++) {
        size_t which = step ? (size_t)draw(&generator->seed, COUNT_OF(apis)) : 0;
        uint32_t stream = (uint32_t)draw(&generator->seed, STREAMS);
        struct event call = {EVENT_CALL,
                             now,
                             now + TICK + ticks(generator, 30),
                             thread,
                             ++generator->correlations[thread / 2],
                             (uint32_t)(thread * STREAMS) + stream,
                             apis[which].api,
                             apis[which].cause};
        int index = add(generator, call);
        if (apis[which].operation >= 0)
            launch(generator, index, apis[which].operation, &streams[stream]);
        streams[stream].held |= strstr(call.api, "HostFunc") != NULL;
        static const enum cause insets[] = {CAUSE_LOADING, CAUSE_TRACER, CAUSE_UNKNOWN};
        if (call.end - call.start > 4 * (int64_t)TICK && draw(&generator->seed, 4) == 0) {
            add(generator, (struct event){EVENT_NESTED_CALL, call.start + TICK, call.end - TICK,
                                          thread, call.correlation, .api = "cuMemAlloc_v2"});
            for (int i = 0; i < 2; i++)
                add(generator, (struct event){EVENT_INSET, call.start + ticks(generator, 3),
                                              call.end - ticks(generator, 3), thread,
                                              .cause = insets[draw(&generator->seed, 3)]});
        }
        now = call.end + ticks(generator, draw(&generator->seed, 5) ? 6 : 200);
    }
}

void scenario_generate(uint64_t seed, struct scenario *scenario)
{
    struct generator generator = {scenario, seed, {0}};
    for (int thread = 0, threads = 1 + (int)draw(&generator.seed, THREADS); thread < threads;
         thread++)
        run_thread(&generator, thread);
    int64_t lost = ticks(&generator, 1000);
    if (draw(&generator.seed, 4) == 0)
        add(&generator, (struct event){EVENT_LOSS, lost, lost + 30 * (int64_t)TICK});
}

static void add_to_trace(const struct event *event, struct trace *trace)
{
    uint32_t process = trace_process(trace, 100 + event->thread / 2),
             thread = trace_thread(trace, process, 100 + event->thread);
    if (event->kind == EVENT_OPERATION) {
        *ARRAY_PUSH(&trace->operations) =
            (struct operation){event->start,
                               event->end,
                               8,
                               event->correlation,
                               trace_stream(trace, process, 0, event->stream),
                               trace_type(trace, (struct operation_type){.kind = event->operation}),
                               NONE};
    } else if (event->kind == EVENT_INSET) {
        enum overhead_kind kind = event->cause == CAUSE_LOADING  ? OVERHEAD_LOADING
                                  : event->cause == CAUSE_TRACER ? OVERHEAD_TRACER
                                                                 : OVERHEAD_OTHER;
        *ARRAY_PUSH(&trace->overheads) = (struct overhead){event->start, event->end, thread, kind};
    } else if (event->kind == EVENT_LOSS) {
        *ARRAY_PUSH(&trace->losses) = (struct loss){event->start, event->end, 1, process};
    } else {
        *ARRAY_PUSH(&trace->calls) = (struct call){event->start,
                                                   event->end,
                                                   event->correlation,
                                                   thread,
                                                   0,
                                                   trace_api(trace, event->api),
                                                   0};
        if (strstr(event->api, "HostFunc"))
            *ARRAY_PUSH(&trace->links) = (struct link){
                {event->start, process, event->correlation}, event->stream, NONE, NONE};
    }
}

void scenario_to_trace(const struct scenario *scenario, uint64_t shuffle, struct trace *trace)
{
    size_t count = scenario->events.count;
    OWNED size_t *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)draw(&shuffle, (int64_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    trace_init(trace);
    trace->facts.features = TRACE_LOADING_RECORDS;
    for (size_t i = 0; i < count; i++)
        add_to_trace(&scenario->events.items[order[i]], trace);
    trace_finish(trace);
}
