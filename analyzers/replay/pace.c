#include "pace.h"

/* Less waiting than one part in this many is a lock taken in passing, and no producer. */
enum { LEAST_PARTS = 20 };

/* A wait that ends with another thread's call, or with its turn on the stream, moves with those. */
static int64_t wait_before(const struct host_index *host, const struct call *last,
                           const struct call *call, enum bottleneck *most)
{
    int64_t waited = 0, times[BOTTLENECK_COUNT] = {0};
    if (!last || last->thread != call->thread || call->start - last->end < HOST_STRETCH)
        return 0;
    SAMPLES_IN (sample, host->trace, call->thread, last->end, call->start) {
        if (!sample_is_paced(&host->samples, sample))
            continue;
        int64_t time = sample_cover(sample, last->end, call->start) +
                       sample_vote(sample, last->end, call->start);
        enum bottleneck bottleneck = sample_bottleneck(&host->samples, sample);
        waited += time;
        if ((times[bottleneck] += time) > times[*most])
            *most = bottleneck;
    }
    return waited && host_holding_call(host, call->thread, last->end, call->start) == NONE
               ? min64(waited, call->start - last->end)
               : 0;
}

/* A helper that waits for its next task is paced by the main thread, whose own waits count. */
uint8_t *pace_find(const struct schedule *schedule, const struct iterations *iterations)
{
    const struct timeline *timeline = schedule->timeline;
    const struct host_index *host = timeline->host;
    if (!host->samples.stacks)
        return NULL;
    const struct intervals *span =
        iterations->steady.list.count ? &iterations->steady : &timeline->window;
    OWNED const struct call **last = allocate(schedule->actor_count, sizeof *last);
    uint8_t *paced_by = allocate(host->trace->calls.count, sizeof *paced_by);
    int64_t total = 0;
    for (struct visit visit = {0}; schedule_next(schedule, &visit);
         last[visit.actor] = visit.call) {
        enum bottleneck bottleneck = BOTTLENECK_WORK;
        int64_t waited = wait_before(host, last[visit.actor], visit.call, &bottleneck);
        if (waited < HOST_STRETCH || !intervals_touch(span, visit.call->start, visit.call->end) ||
            host_master_of(host, visit.call->thread) != visit.call->thread)
            continue;
        paced_by[visit.index] = (uint8_t)(1u << bottleneck);
        total += min64(waited, intervals_overlap(span, last[visit.actor]->end, visit.call->start));
    }
    if (total >= intervals_length(span) / LEAST_PARTS)
        return paced_by;
    release(paced_by);
    return NULL;
}
