#include "message_guards.h"

/* The sampler misses most short messages. One look might be of the set-up or the end. */
enum { LEAST_SEEN = 2, LEAST_SEEN_PART = 50 };

static bool is_seen_before_message(const struct sample_index *samples, uint32_t at)
{
    const struct trace *trace = samples->trace;
    const struct call *call = &trace->calls.items[at];
    return at + 1 < trace->threads.items[call->thread].end_call &&
           samples_time(samples, call->thread, call->end, call[1].start, BOTTLENECK_RANK) > 0;
}

bool *message_guards_find(const struct sample_index *samples)
{
    const struct trace *trace = samples->trace;
    if (!(samples->bottlenecks & BOTTLENECK(RANK)))
        return NULL;
    OWNED struct count {
        int64_t all, seen;
    } *counts = allocate(trace->sites.count, sizeof *counts);
    for (uint32_t at = 0; at < trace->calls.count; at++) {
        uint32_t site = trace->calls.items[at].site;
        counts[site].all++;
        counts[site].seen += site && is_seen_before_message(samples, at);
    }
    bool *guards = allocate(trace->sites.count, sizeof *guards);
    for (size_t site = 0; site < trace->sites.count; site++)
        guards[site] = counts[site].seen >= LEAST_SEEN &&
                       counts[site].seen * LEAST_SEEN_PART >= counts[site].all;
    return guards;
}

bool call_guards_message(const struct sample_index *samples, const bool *guards, uint32_t call)
{
    return guards && (guards[samples->trace->calls.items[call].site] ||
                      is_seen_before_message(samples, call));
}
