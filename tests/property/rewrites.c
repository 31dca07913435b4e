#include "rewrites.h"

#include "src/base/sort.h"

enum { LONG_PAUSE = 100000, ONE_LAUNCH = 7000 };

static void drop(struct instruction *call)
{
    call->action = DO_NOTHING;
    call->cost = 0;
}

static void reuse_allocation(struct instruction *call)
{
    if (call->action == DO_MALLOC || call->action == DO_FREE)
        drop(call);
}

static void pin_memory(struct instruction *call)
{
    call->is_pageable &= call->amount <= SMALL_COPY;
}

static void cache_query(struct instruction *call)
{
    if (call->action == DO_QUERY)
        drop(call);
}

static void warm_up(struct instruction *call)
{
    call->loading = 0;
}

static void move_callback(struct instruction *call)
{
    call->length = call->action == DO_CALLBACK ? 0 : call->length;
}

static void use_own_streams(struct instruction *call)
{
    call->skips_barrier = call->action == DO_KERNEL || call->action == DO_MEMSET ||
                          call->action == DO_RECORD ||
                          (call->action == DO_UPLOAD && call->amount <= SMALL_COPY);
}

static bool is_among(struct calls calls, const struct timing *call)
{
    return calls.from <= call->call_start && call->call_start < calls.until;
}

/* The sync after a download is for its data. Only a small one's can go, and then with the copy. */
static void drop_waits(struct program *program, const struct timings *timings, struct calls calls,
                       bool with_read_backs)
{
    for (int thread = 0; thread < THREAD_LIMIT; thread++) {
        bool is_needed = false, has_arrived = false;
        for (size_t i = 0; i < program->threads[thread].code.count; i++) {
            struct instruction *call = &program->threads[thread].code.items[i];
            bool is_small = call->amount <= SMALL_COPY, goes = false;
            if (call->action == DO_DOWNLOAD) {
                goes = with_read_backs && is_small;
                is_needed = !goes || (is_needed && !has_arrived);
                has_arrived = call->is_synchronous || call->is_pageable;
            } else if (call->action >= DO_SYNC_DEVICE && call->action <= DO_SYNC_EVENT) {
                goes = !is_needed;
                is_needed = false;
            } else if (has_work(call) && has_arrived) {
                is_needed = false;
            }
            if (!is_among(calls, &timings->of[thread][i]))
                continue;
            if (goes)
                drop(call);
            else if (call->action == DO_UPLOAD && is_small && call->is_synchronous)
                call->is_synchronous = call->is_pageable = false;
        }
    }
}

static void remove_sync(struct program *program, const struct timings *timings, struct calls calls)
{
    drop_waits(program, timings, calls, false);
}

static void read_less_often(struct program *program, const struct timings *timings,
                            struct calls calls)
{
    drop_waits(program, timings, calls, true);
}

COMPARE(by_start, struct timing)
{
    ORDER_BY(a->work_start, b->work_start);
    return 0;
}

/* Each long pause loses the time for which it left the GPU idle, and up to one launch's more. */
static void overlap_host_work(struct program *program, const struct timings *timings,
                              struct calls calls)
{
    CLEANUP(array_deinit) ARRAY(struct timing) work = {0};
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        for (size_t i = 0; i < program->threads[thread].code.count; i++)
            if (has_work(&program->threads[thread].code.items[i]))
                *ARRAY_PUSH(&work) = timings->of[thread][i];
    ARRAY_SORT(&work, by_start, NULL);
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        for (size_t i = 0; i < program->threads[thread].code.count; i++) {
            struct instruction *call = &program->threads[thread].code.items[i];
            int64_t end = timings->of[thread][i].call_start, at = end - call->lead, idle = 0;
            if (call->lead < LONG_PAUSE || !is_among(calls, &timings->of[thread][i]))
                continue;
            for (size_t next = 0; next < work.count && at < end; next++) {
                idle += max64(0, min64(work.items[next].work_start, end) - at);
                at = max64(at, work.items[next].work_end);
            }
            call->lead = max64(0, call->lead - idle - min64(idle, ONE_LAUNCH));
        }
}

static bool is_in_burst(const struct instruction *call)
{
    return call->action == DO_KERNEL || call->action == DO_MEMSET || call->action == DO_RECORD ||
           call->action == DO_WAIT_EVENT || call->action == DO_NOTHING ||
           (call->action == DO_UPLOAD && !call->is_synchronous && !call->is_pageable);
}

/* From the burst's first work to its last; returns where the next may start. */
static size_t make_graph(struct instruction *code, const struct timing *timings, size_t first,
                         size_t count, struct calls calls)
{
    size_t end = first, last = first, operations = 0;
    int64_t work = 0;
    for (; end < count && is_in_burst(&code[end]); end++) {
        int64_t lead = code[end].lead;
        if (end > first && lead >= LONG_PAUSE &&
            (lead > 10 * LONG_PAUSE ||
             lead > timings[end - 1].call_end - timings[first].call_start))
            break;
        if (has_work(&code[end])) {
            last = end;
            operations++;
            work += timings[end].work_end - timings[end].work_start;
        }
    }
    for (size_t i = first; i <= last && operations >= 4 && work <= (int64_t)operations * LONG_PAUSE;
         i++)
        if (is_among(calls, &timings[i])) {
            code[i].starts_graph = i == first;
            code[i].is_node = i > first;
            code[i].cost = i == first ? 6000 : 0;
            code[i].lead = i == first ? code[i].lead : 0;
        }
    return end;
}

static void use_graph(struct program *program, const struct timings *timings, struct calls calls)
{
    for (int thread = 0; thread < THREAD_LIMIT; thread++) {
        struct instruction *code = program->threads[thread].code.items;
        size_t count = program->threads[thread].code.count;
        for (size_t i = 0; i < count;)
            i = has_work(&code[i]) && is_in_burst(&code[i])
                    ? make_graph(code, timings->of[thread], i, count, calls)
                    : i + 1;
    }
}

static const struct rewrite {
    const char *fix;
    void (*of_call)(struct instruction *call);
    void (*of_program)(struct program *program, const struct timings *timings, struct calls calls);
} rewrites[] = {
    {"reuse-allocation", reuse_allocation},
    {"remove-sync", NULL, remove_sync},
    {"read-backs", NULL, read_less_often},
    {"pin-memory", pin_memory},
    {"cache-query", cache_query},
    {"warm-up", warm_up},
    {"move-callback", move_callback},
    {"use-own-streams", use_own_streams},
    {"overlap-host-work", NULL, overlap_host_work},
    {"use-graph", NULL, use_graph},
};

bool program_rewrite(struct program *program, const char *fix, const struct timings *timings,
                     struct calls calls)
{
    for (const struct rewrite *rewrite = rewrites; rewrite < rewrites + COUNT_OF(rewrites);
         rewrite++) {
        if (strcmp(rewrite->fix, fix) != 0)
            continue;
        if (rewrite->of_program)
            rewrite->of_program(program, timings, calls);
        for (int thread = 0; thread < THREAD_LIMIT && rewrite->of_call; thread++)
            for (size_t i = 0; i < program->threads[thread].code.count; i++)
                if (is_among(calls, &timings->of[thread][i]))
                    rewrite->of_call(&program->threads[thread].code.items[i]);
        return true;
    }
    return false;
}
