#include "process_facts.h"

#include "src/base/sort.h"

/* A call that takes less than a launch does is no cost of its own. */
#define SLOW_CALL (5 * MICROSECOND)

int compare_call_times(const struct trace *trace, uint32_t a, uint32_t b)
{
    const struct call *first = &trace->calls.items[a], *second = &trace->calls.items[b];
    ORDER_BY(first->start, second->start);
    ORDER_BY(trace->threads.items[first->thread].tid, trace->threads.items[second->thread].tid);
    ORDER_BY(trace->processes.items[call_process(trace, first)].pid,
             trace->processes.items[call_process(trace, second)].pid);
    ORDER_BY(a, b);
    return 0;
}

static int compare_by_time(const void *a, const void *b, const void *trace)
{
    return compare_call_times(trace, *(const uint32_t *)a, *(const uint32_t *)b);
}

static int64_t start_of(uint32_t call, const void *trace)
{
    return ((const struct trace *)trace)->calls.items[call].start;
}

void call_list_sort(struct call_list *list, const struct trace *trace)
{
    sort_runs(list->calls.items, list->calls.count, start_of, compare_by_time, trace);
}

static void order_calls(struct process_facts *facts, const struct trace *trace)
{
    ARRAY_EACH (thread, &trace->threads) {
        if (thread->first_call == thread->end_call)
            continue;
        facts->calling_threads[thread->process]++;
        facts->called = (struct interval){
            min64(facts->called.start, trace->calls.items[thread->first_call].start),
            max64(facts->called.end, trace->calls.items[thread->end_call - 1].end)};
        for (uint32_t call = thread->first_call; call < thread->end_call; call++)
            *ARRAY_PUSH(&facts->by_time[thread->process].calls) = call;
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        if (facts->calling_threads[process] > 1)
            call_list_sort(&facts->by_time[process], trace);
}

/* A call that is slow on average, even without its slowest instance, which may be a one-off. */
static bool *find_slow_apis(const struct trace *trace, uint32_t *stalls)
{
    OWNED struct cost {
        int64_t count, total, longest;
    } *costs = allocate(trace->apis.count, sizeof *costs);
    ARRAY_EACH (call, &trace->calls) {
        struct cost *cost = &costs[call->api];
        stalls[call->api] += call->end - call->start > LEAST_CONTEXT_TIME;
        *cost = (struct cost){cost->count + 1, cost->total + (call->end - call->start),
                              max64(cost->longest, call->end - call->start)};
    }
    bool *slow = allocate(trace->apis.count, sizeof *slow);
    for (size_t api = 0; api < trace->apis.count; api++)
        slow[api] = trace->apis.items[api].kind.class != CALL_POLL && costs[api].count >= 3 &&
                    costs[api].total - costs[api].longest >= (costs[api].count - 1) * SLOW_CALL;
    return slow;
}

/* Without allocation records, a pool may be releasing; the replay then finds out from its syncs. */
static void find_pools(struct process_facts *facts, const struct trace *trace)
{
    ARRAY_EACH (allocation, &trace->allocations)
        if (allocation->release_threshold >= 0) {
            facts->has_pool = true;
            facts->pool_releases |= allocation->release_threshold < allocation->bytes;
        }
    facts->pool_releases |= !facts->has_pool;
}

void process_facts_init(struct process_facts *facts, const struct trace *trace,
                        struct globs communication)
{
    *facts = (struct process_facts){
        .process_count = trace->processes.count,
        .by_time = allocate(trace->processes.count, sizeof(struct call_list)),
        .calling_threads = allocate(trace->processes.count, sizeof(size_t)),
        .called = {INT64_MAX, INT64_MIN},
        .is_communication = allocate(trace->types.count, sizeof(bool)),
        .stalls = allocate(trace->apis.count, sizeof(uint32_t))};
    find_pools(facts, trace);
    facts->is_slow_api = find_slow_apis(trace, facts->stalls);
    order_calls(facts, trace);
    for (size_t type = 0; type < trace->types.count; type++)
        facts->is_communication[type] = vendor_is_communication(
            trace_name(trace, trace->types.items[type].name), communication);
}

void process_facts_deinit(struct process_facts *facts)
{
    for (size_t process = 0; process < facts->process_count; process++)
        array_deinit(&facts->by_time[process].calls);
    release(facts->by_time);
    release(facts->calling_threads);
    release(facts->is_communication);
    release(facts->is_slow_api);
    release(facts->stalls);
}
