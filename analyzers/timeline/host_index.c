#include "host_index.h"

#include "src/base/sort.h"
#include "src/trace/call_names.h"

/* Where calls have no status, polls this close together are a loop that does nothing else. */
#define SPIN_PAUSE (2 * MICROSECOND)

/* How many times slower than usual a launch is before jitter cannot explain it. */
enum { STALL_FACTOR = 10, LOADING_FACTOR = 5 };

enum cause cause_of_class(enum call_class class)
{
    switch (class) {
    case CALL_ALLOCATE:
    case CALL_FREE:
        return CAUSE_ALLOCATION;
    case CALL_SYNC_DEVICE:
    case CALL_SYNC_STREAM:
    case CALL_SYNC_EVENT:
        return CAUSE_SYNC;
    case CALL_COPY:
        return CAUSE_COPY;
    case CALL_LAUNCH:
    case CALL_HOST_FUNCTION:
        return CAUSE_LAUNCH;
    case CALL_LOAD:
        return CAUSE_LOADING;
    default:
        return CAUSE_API;
    }
}

enum cause host_call_cause(const struct host_index *index, uint32_t call)
{
    const struct call *found = &index->trace->calls.items[call];
    struct call_kind kind = call_kind_of(index->trace, found);
    if (index->context_calls[call_process(index->trace, found)] == call ||
        ((kind.flags & CALL_MAKES_CONTEXT) && found->end - found->start > LEAST_CONTEXT_TIME))
        return CAUSE_LOADING;
    return cause_of_class(kind.class);
}

bool host_polls_again(const struct host_index *index, uint32_t call)
{
    const struct call *poll = &index->trace->calls.items[call];
    if (call == 0 || call_kind_of(index->trace, poll).class != CALL_POLL ||
        poll[-1].api != poll->api || poll[-1].thread != poll->thread)
        return false;
    int64_t pause = poll->start - poll[-1].end;
    return index->trace->facts.features & TRACE_NO_STATUS
               ? pause < SPIN_PAUSE
               : poll[-1].status == CALL_STATUS_NOT_READY && pause < HOST_STRETCH;
}

bool host_is_stalled(const struct host_index *index, const struct call *call)
{
    return call->end - call->start >= max64(NOTICEABLE, STALL_FACTOR * index->median_launch) &&
           call_kind_of(index->trace, call).class == CALL_LAUNCH;
}

static void measure_calls(struct host_index *index)
{
    enum { SAMPLE = 4096 };
    const struct trace *trace = index->trace;
    size_t launches = 0;
    ARRAY_EACH (call, &trace->calls)
        launches += call_kind_of(trace, call).class == CALL_LAUNCH;
    /* A long trace is sampled by correlation id, which does not depend on the order of threads. */
    uint32_t stride = (uint32_t)(launches / SAMPLE) | 1;
    CLEANUP(array_deinit) ARRAY(int64_t) durations = {0};
    ARRAY_EACH (call, &trace->calls)
        if (call_kind_of(trace, call).class == CALL_LAUNCH &&
            ((uint64_t)(call->correlation * 2654435761u) * stride) >> 32 == 0)
            *ARRAY_PUSH(&durations) = call->end - call->start;
    index->median_launch = select_percentile(durations.items, durations.count, 50);
    index->quick_launch = select_percentile(durations.items, durations.count, 25);
}

/*
 * The runtime creates its context inside the first call that needs one. That is a first
 * cudaFree(0), before anything was allocated or launched, or else a first call that takes far too
 * long.
 */
static void find_context_calls(struct host_index *index)
{
    const struct trace *trace = index->trace;
    const struct call *calls = trace->calls.items;
    for (uint32_t process = 0; process < trace->processes.count; process++)
        index->context_calls[process] = NONE;
    ARRAY_EACH (thread, &trace->threads)
        for (uint32_t i = thread->first_call; i < thread->end_call; i++) {
            enum call_class class = call_kind_of(trace, &calls[i]).class;
            bool slow = calls[i].end - calls[i].start > LEAST_CONTEXT_TIME;
            if (class == CALL_LOAD || class == CALL_PROFILER_START ||
                (cause_of_class(class) == CAUSE_API && !slow))
                continue;
            uint32_t *first = &index->context_calls[thread->process];
            if (*first == NONE || calls[i].start < calls[*first].start)
                *first = i;
            break;
        }
    OWNED int64_t *first_work = allocate(trace->processes.count, sizeof *first_work);
    for (uint32_t process = 0; process < trace->processes.count; process++)
        first_work[process] = INT64_MAX;
    ARRAY_EACH (operation, &trace->operations) {
        int64_t *first = &first_work[operation_stream(trace, operation)->process];
        *first = min64(*first, operation->start);
    }
    for (uint32_t process = 0; process < trace->processes.count; process++) {
        const struct call *call =
            index->context_calls[process] != NONE ? &calls[index->context_calls[process]] : NULL;
        struct call_kind kind = call ? call_kind_of(trace, call) : (struct call_kind){0};
        bool creates = call && call->end <= first_work[process] && kind.class != CALL_COPY &&
                       !(kind.flags & CALL_PINNED) &&
                       (kind.class == CALL_FREE || call->end - call->start > LEAST_CONTEXT_TIME);
        if (!creates)
            index->context_calls[process] = NONE;
    }
}

static void add_inset(struct host_index *index, int64_t start, int64_t end, uint32_t thread,
                      enum cause cause)
{
    if (end > start)
        *ARRAY_PUSH(&index->insets) = (struct inset){start, end, thread, cause};
}

/* The runtime looks a kernel up just before the launch that loads it. */
static bool follows_look_up(const struct trace *trace, uint32_t launch)
{
    uint32_t first = trace->threads.items[trace->calls.items[launch].thread].first_call;
    for (uint32_t back = 1; back <= 2 && launch >= first + back; back++)
        if (strcmp(call_name(trace, &trace->calls.items[launch - back]), "cuLibraryGetKernel") == 0)
            return true;
    return false;
}

/*
 * Without loading records, a kernel's first launch that stalls, unexplained, has probably loaded
 * it.
 */
static void guess_loading(struct host_index *index)
{
    const struct trace *trace = index->trace;
    OWNED uint32_t *seen_on =
        allocate(operation_identity_limit(trace), sizeof *seen_on); /* a device, + 1 */
    ARRAY_EACH (operation, &trace->operations) {
        uint32_t device = operation_stream(trace, operation)->device;
        bool first = seen_on[operation_identity(trace, operation)] != device + 1;
        seen_on[operation_identity(trace, operation)] = device + 1;
        if (!first || operation->launch == NONE ||
            operation_type(trace, operation)->kind != OP_KERNEL)
            continue;
        const struct call *call = &trace->calls.items[operation->launch];
        bool far_longer =
            call->end - call->start >= max64(NOTICEABLE / 2, LOADING_FACTOR * index->quick_launch);
        if ((far_longer || follows_look_up(trace, operation->launch)) &&
            !(call_kind_of(trace, call).flags & CALL_GRAPH) &&
            host_covering_call(index, call->thread, call->start, call->end) == NONE) {
            add_inset(index, call->start, call->end - index->quick_launch, call->thread,
                      CAUSE_LOADING);
            index->guessed_loading = true;
        }
    }
}

COMPARE(compare_insets, struct inset)
{
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(a->cause, b->cause);
    return 0;
}

/* Where insets overlap, the tracer's wins: it runs inside loading, and a guess may cover it. */
static void flatten_insets(struct host_index *index)
{
    ARRAY_SORT(&index->insets, compare_insets, NULL);
    CLEANUP(array_deinit) ARRAY(struct inset) all = {.raw = index->insets.raw};
    index->insets.raw = (struct array){0};
    int64_t at = 0, loading_until = 0;
    for (size_t i = 0; i < all.count; i++) {
        const struct inset *inset = &all.items[i];
        if (i == 0 || inset[-1].thread != inset->thread)
            at = loading_until = INT64_MIN;
        at = max64(at, inset->start);
        if (inset->cause == CAUSE_LOADING) {
            loading_until = max64(loading_until, inset->end);
        } else {
            add_inset(index, at, inset->end, inset->thread, CAUSE_TRACER);
            at = max64(at, inset->end);
        }
        bool last = i + 1 == all.count || inset[1].thread != inset->thread;
        int64_t until = last ? loading_until : min64(loading_until, inset[1].start);
        add_inset(index, at, until, inset->thread, CAUSE_LOADING);
        at = max64(at, until);
    }
}

static void find_insets(struct host_index *index)
{
    const struct trace *trace = index->trace;
    ARRAY_EACH (overhead, &trace->overheads)
        if (overhead->kind == OVERHEAD_LOADING || overhead->kind == OVERHEAD_TRACER)
            add_inset(index, overhead->start, overhead->end, overhead->thread,
                      overhead->kind == OVERHEAD_LOADING ? CAUSE_LOADING : CAUSE_TRACER);
    ARRAY_EACH (call, &trace->nested_calls)
        if (call_kind_of(trace, call).class == CALL_LOAD)
            add_inset(index, call->start, call->end, call->thread, CAUSE_LOADING);
    if (!(trace->facts.features & TRACE_LOADING_RECORDS))
        guess_loading(index);
    flatten_insets(index);
}

void host_index_init(struct host_index *index, const struct trace *trace,
                     struct globs communication)
{
    *index = (struct host_index){
        .trace = trace, .context_calls = allocate(trace->processes.count, sizeof(uint32_t))};
    range_index_init(&index->ranges, trace);
    process_facts_init(&index->facts, trace, communication);
    missing_work_find(&index->missing, trace, &index->facts);
    sample_index_init(&index->samples, trace, index->ranges.main_threads);
    index->message_guards = message_guards_find(&index->samples);
    device_index_init(&index->users, trace, index->ranges.main_threads);
    slow_calls_init(&index->slow, trace, &index->facts, NOTICEABLE * 2 / 3);
    measure_calls(index);
    find_context_calls(index);
    find_insets(index);
}

struct call_notes *host_notes(struct host_index *index)
{
    size_t count = index->trace->calls.count;
    if (!index->notes.facts)
        index->notes = (struct call_notes){
            allocate(count, sizeof(uint16_t)), allocate(count, sizeof(uint32_t)),
            allocate(count, sizeof(uint32_t)), 0,
            allocate(count + index->trace->nested_calls.count, sizeof(bool))};
    return &index->notes;
}

void host_index_deinit(struct host_index *index)
{
    range_index_deinit(&index->ranges);
    release(index->message_guards);
    process_facts_deinit(&index->facts);
    missing_work_deinit(&index->missing);
    sample_index_deinit(&index->samples);
    array_deinit(&index->insets);
    device_index_deinit(&index->users);
    slow_calls_deinit(&index->slow);
    release(index->context_calls);
    for (size_t process = 0; index->marked && process < index->trace->processes.count; process++)
        intervals_deinit(&index->marked[process]);
    release(index->marked);
    release(index->notes.facts);
    release(index->notes.rows);
    release(index->notes.usages);
    release(index->notes.is_counted);
    table_deinit(&index->answers);
}

const struct inset *host_next_inset(const struct host_index *index, uint32_t thread, int64_t time)
{
    const struct inset *insets = index->insets.items;
    size_t low = 0;
    SKIP_WHILE(low, index->insets.count,
               insets[at].thread < thread ||
                   (insets[at].thread == thread && insets[at].end <= time));
    return low < index->insets.count && insets[low].thread == thread ? &insets[low] : NULL;
}

int64_t host_inset_time(const struct host_index *index, uint32_t thread, int64_t start, int64_t end,
                        enum cause cause)
{
    int64_t total = 0;
    for (const struct inset *inset = host_next_inset(index, thread, start);
         inset && inset->start < end; inset = host_inset_after(index, inset))
        if (inset->cause == cause)
            total += min64(end, inset->end) - max64(start, inset->start);
    return total;
}

uint32_t host_covering_call(const struct host_index *index, uint32_t thread, int64_t start,
                            int64_t end)
{
    int64_t length = end - start;
    return length < NOTICEABLE
               ? NONE
               : slow_calls_covering(&index->slow, thread, start, end, length - length / 3);
}

uint32_t host_holding_call(const struct host_index *index, uint32_t thread, int64_t start,
                           int64_t end)
{
    uint32_t call = host_covering_call(index, thread, start, end);
    return call != NONE && llabs(end - index->trace->calls.items[call].end) <=
                               2 * NOTICEABLE + (end - start) / 10
               ? call
               : NONE;
}
