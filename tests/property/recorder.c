#include "recorder.h"

static const char *api_of(const struct instruction *call)
{
    static const char *const names[] = {"cudaLaunchKernel",
                                        "cudaMemset",
                                        "cudaMemcpyAsync",
                                        "cudaMemcpyAsync",
                                        "cudaDeviceSynchronize",
                                        "cudaStreamSynchronize",
                                        "cudaEventSynchronize",
                                        "cudaEventRecord",
                                        "cudaStreamWaitEvent",
                                        "cudaLaunchHostFunc",
                                        "cudaMalloc",
                                        "cudaFree",
                                        "cudaGetDeviceProperties"};
    return call->is_synchronous && call->action != DO_MEMSET ? "cudaMemcpy" : names[call->action];
}

/* CUPTI's numbers. */
static uint32_t stream_id(const struct instruction *call)
{
    return call->stream == LEGACY ? 7 : 12 + (uint32_t)call->stream;
}

static struct operation_type type_of(const struct instruction *call, struct trace *trace)
{
    uint8_t host = call->is_pageable ? MEMORY_PAGEABLE : MEMORY_PINNED;
    OWNED char *name = format_string("kernel%d", call->name);
    switch (call->action) {
    case DO_UPLOAD:
        return (struct operation_type){0, -1, OP_COPY, COPY_TO_DEVICE, host, MEMORY_DEVICE};
    case DO_DOWNLOAD:
        return (struct operation_type){0, -1, OP_COPY, COPY_TO_HOST, MEMORY_DEVICE, host};
    case DO_MEMSET:
        return (struct operation_type){.kind = OP_MEMSET, .destination = MEMORY_DEVICE};
    default:
        return (struct operation_type){names_add(&trace->names, name), .kind = OP_KERNEL};
    }
}

static void record_call(const struct instruction *call, const struct timing *timing,
                        uint32_t thread, struct trace *trace)
{
    enum action action = call->action;
    uint32_t id = (uint32_t)trace->calls.count + 1;
    *ARRAY_PUSH(&trace->calls) = (struct call){
        timing->call_start, timing->call_end, id, thread, 0, trace_api(trace, api_of(call)), 0};
    if (call->loading)
        *ARRAY_PUSH(&trace->overheads) = (struct overhead){
            timing->call_start, timing->call_start + call->loading, thread, OVERHEAD_LOADING};
    if (has_work(call))
        *ARRAY_PUSH(&trace->operations) =
            (struct operation){timing->work_start,
                               timing->work_end,
                               call->amount,
                               id,
                               trace_stream(trace, 0, 0, stream_id(call)),
                               trace_type(trace, type_of(call, trace)),
                               NONE};
    else if (action >= DO_SYNC_STREAM && action <= DO_CALLBACK)
        *ARRAY_PUSH(&trace->links) = (struct link){
            {timing->call_start, 0, id},
            action == DO_SYNC_EVENT ? NONE : stream_id(call),
            action == DO_SYNC_STREAM || action == DO_CALLBACK ? NONE : (uint32_t)call->event,
            NONE};
}

void record_run(const struct program *program, const struct timings *timings, struct trace *trace)
{
    trace_init(trace);
    trace->facts.features = TRACE_LOADING_RECORDS;
    trace->facts.origin = 0;
    trace_process(trace, 100);
    trace_device(trace, (struct device){.multiprocessors = MULTIPROCESSORS, .compute_major = 9});
    for (int number = 0; number < THREAD_LIMIT; number++) {
        uint32_t thread = trace_thread(trace, 0, 100 + number);
        const struct timing *timing = timings->of[number];
        ARRAY_EACH (call, &program->threads[number].code) {
            record_call(call, timing, thread, trace);
            if (number == 0 && call->iteration >= 0 && call[-1].iteration != call->iteration)
                *ARRAY_PUSH(&trace->ranges) = (struct range){timing[-1].call_end, 0, thread,
                                                             names_add(&trace->names, "step"), 0};
            if (number == 0 && call->iteration >= 0)
                ARRAY_LAST(&trace->ranges)->end = timing->call_end;
            timing++;
        }
    }
    trace_finish(trace);
}
