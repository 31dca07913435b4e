#include "job_recorder.h"

#include "src/trace/stacks.h"

struct recorder {
    struct trace *trace;
    struct rank_view view;
    int rank;
};

static uint32_t stream_id(int stream)
{
    return 13 + (uint32_t)stream;
}

static uint32_t add_call(struct trace *trace, const char *api, int64_t start, int64_t end)
{
    uint32_t id = (uint32_t)trace->calls.count + 1;
    *ARRAY_PUSH(&trace->calls) = (struct call){start, end, id, 0, 0, trace_api(trace, api), 0};
    return id;
}

static void add_link(struct recorder *recorder, const char *api, int64_t start, int64_t end,
                     int stream, uint32_t event)
{
    uint32_t id = add_call(recorder->trace, api, start, end);
    if (recorder->view.has_events)
        *ARRAY_PUSH(&recorder->trace->links) =
            (struct link){{start, 0, id}, stream_id(stream), event, NONE};
}

static void add_exchanges(struct recorder *recorder, const struct job_instruction *meeting,
                          struct job_timing timing)
{
    struct trace *trace = recorder->trace;
    bool blocks = meeting->action == JOB_MEET_ON_HOST;
    for (int i = 0; i < meeting->message_count && (blocks || recorder->view.detail != DETAIL_NONE);
         i++) {
        const struct message *message = &meeting->messages[i];
        bool sends = message->from == recorder->rank;
        const char *name = blocks              ? "MPI_Allreduce"
                           : message->from < 0 ? "ncclAllReduce"
                           : sends             ? "ncclSend"
                                               : "ncclRecv";
        int64_t start = timing.call_start - (blocks ? 0 : MESSAGE_LIMIT - i);
        *ARRAY_PUSH(&trace->exchanges) =
            (struct exchange){start,
                              blocks ? timing.call_end : start,
                              1 << 20,
                              recorder->view.detail == DETAIL_NUMBERS ? message->number : 0,
                              .name = names_add(&trace->names, name),
                              .group = trace_communicator(trace, 1 + (uint64_t)message->group),
                              .peer = sends ? message->to : message->from,
                              .rank = message->from < 0 ? -1 : recorder->rank,
                              .size = message->size,
                              .blocks = blocks};
    }
}

static void add_kernel(struct recorder *recorder, const struct job_instruction *kernel,
                       struct job_timing timing)
{
    struct trace *trace = recorder->trace;
    uint32_t id = add_call(trace, "cudaLaunchKernel", timing.call_start, timing.call_end);
    OWNED char *name =
        kernel->action == JOB_KERNEL
            ? format_string("kernel%d", kernel->name)
            : copy_string(kernel->messages[0].from < 0 ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
                                                       : "ncclDevKernel_SendRecv");
    if (kernel->action == JOB_MEET && kernel->step == recorder->view.lost_step) {
        recorder->view.lost_step = -1;
        return;
    }
    struct operation_type type = {names_add(&trace->names, name), .kind = OP_KERNEL};
    *ARRAY_PUSH(&trace->operations) =
        (struct operation){timing.work_start,
                           timing.work_end,
                           kernel->action == JOB_KERNEL ? 1000 : 16,
                           id,
                           trace_stream(trace, 0, 0, stream_id(kernel->stream)),
                           trace_type(trace, type),
                           NONE};
}

static void add_range(struct trace *trace, const char *name, struct job_timing timing)
{
    *ARRAY_PUSH(&trace->ranges) =
        (struct range){timing.call_start, timing.call_end, 0, names_add(&trace->names, name), 0};
}

static void add_instruction(struct recorder *recorder, const struct job_instruction *call,
                            struct job_timing timing)
{
    int64_t middle = (timing.call_start + timing.call_end) / 2;
    add_exchanges(recorder, call, timing);
    switch (call->action) {
    case JOB_STEP:
    case JOB_STALL:
        add_range(recorder->trace, call->action == JOB_STEP ? "step" : STALL_RANGE, timing);
        break;
    case JOB_KERNEL:
    case JOB_MEET:
        add_kernel(recorder, call, timing);
        break;
    case JOB_ORDER:
        add_link(recorder, "cudaEventRecord", timing.call_start, middle - 1, !call->stream, 1);
        add_link(recorder, "cudaStreamWaitEvent", middle, timing.call_end, call->stream, 1);
        break;
    case JOB_SYNC:
        add_link(recorder, "cudaStreamSynchronize", timing.call_start, timing.call_end, COMPUTING,
                 NONE);
        break;
    case JOB_MEET_ON_HOST:
        *ARRAY_PUSH(&recorder->trace->samples) = (struct sample){
            timing.call_start, timing.call_end,
            .stack =
                stack_push(recorder->trace, 0,
                           &(struct named_frame){"MPI_Allreduce", "", "libmpi", .package = "mpi"})};
        break;
    }
}

void record_rank(const struct job_program *program, const struct job_timings *timings, int rank,
                 struct rank_view view, struct trace *trace)
{
    trace_init(trace);
    trace->facts.features = TRACE_LOADING_RECORDS;
    trace_process(trace, 100 + rank);
    trace->processes.items[0].rank = rank;
    trace->processes.items[0].job_size = program->plan.ranks;
    trace_thread(trace, 0, 100 + rank);
    trace_device(trace, (struct device){.multiprocessors = 132, .compute_major = 9});
    struct recorder recorder = {trace, view, rank};
    size_t step_range = 0;
    for (size_t at = 0; at < program->ranks[rank].code.count; at++) {
        const struct job_instruction *call = &program->ranks[rank].code.items[at];
        struct job_timing timing = timings->of[rank][at];
        if (call->step < view.first_step)
            continue;
        timing = (struct job_timing){timing.call_start + view.clock, timing.call_end + view.clock,
                                     timing.work_start + view.clock, timing.work_end + view.clock};
        step_range = call->action == JOB_STEP ? trace->ranges.count : step_range;
        add_instruction(&recorder, call, timing);
        trace->ranges.items[step_range].end = timing.call_end;
    }
    trace_finish(trace);
}
