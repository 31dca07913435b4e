#include "rewrites.h"

enum { LONG_PAUSE = 100000 };

static bool is_copy(const struct instruction *call)
{
    return call->action == DO_UPLOAD || call->action == DO_DOWNLOAD;
}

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

static void remove_sync(struct instruction *call)
{
    if (call->action == DO_SYNC_DEVICE || call->action == DO_SYNC_STREAM ||
        call->action == DO_SYNC_EVENT)
        drop(call);
    else if (is_copy(call) && call->amount <= SMALL_COPY &&
             (call->is_synchronous || call->action == DO_DOWNLOAD))
        call->is_synchronous = call->is_pageable = false;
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

static void overlap_host_work(struct instruction *call)
{
    call->lead = call->lead >= LONG_PAUSE ? 0 : call->lead;
}

static void move_callback(struct instruction *call)
{
    call->length = call->action == DO_CALLBACK ? 0 : call->length;
}

static void use_own_streams(struct instruction *call)
{
    call->skips_barrier = call->action == DO_KERNEL || call->action == DO_MEMSET ||
                          call->action == DO_UPLOAD || call->action == DO_RECORD;
}

static bool is_in_burst(const struct instruction *call)
{
    return call->action == DO_KERNEL || call->action == DO_MEMSET || call->action == DO_RECORD ||
           call->action == DO_WAIT_EVENT || call->action == DO_NOTHING ||
           (call->action == DO_UPLOAD && !call->is_synchronous && !call->is_pageable);
}

/* From the burst's first work to its last; returns where the next may start. */
static size_t make_graph(struct instruction *code, const struct timing *timings, size_t first,
                         size_t count, int64_t from)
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
        if (timings[i].call_start >= from) {
            code[i].starts_graph = i == first;
            code[i].is_node = i > first;
            code[i].cost = i == first ? 6000 : 0;
            code[i].lead = i == first ? code[i].lead : 0;
        }
    return end;
}

bool program_rewrite(struct program *program, const char *fix, const struct timings *timings,
                     int64_t from)
{
    static const struct {
        const char *fix;
        void (*rewrite)(struct instruction *call);
    } rewrites[] = {{"reuse-allocation", reuse_allocation},
                    {"remove-sync", remove_sync},
                    {"pin-memory", pin_memory},
                    {"cache-query", cache_query},
                    {"warm-up", warm_up},
                    {"overlap-host-work", overlap_host_work},
                    {"move-callback", move_callback},
                    {"use-own-streams", use_own_streams},
                    {"use-graph", NULL}};
    size_t which = 0;
    while (which < COUNT_OF(rewrites) && strcmp(rewrites[which].fix, fix) != 0)
        which++;
    for (int thread = 0; thread < THREAD_LIMIT && which < COUNT_OF(rewrites); thread++) {
        struct instruction *code = program->threads[thread].code.items;
        size_t count = program->threads[thread].code.count;
        for (size_t i = 0; i < count; i++) {
            if (!rewrites[which].rewrite && has_work(&code[i]) && is_in_burst(&code[i]))
                i = make_graph(code, timings->of[thread], i, count, from) - 1;
            else if (rewrites[which].rewrite && timings->of[thread][i].call_start >= from &&
                     (thread > 0 || i > 0))
                rewrites[which].rewrite(&code[i]);
        }
    }
    return which < COUNT_OF(rewrites);
}
