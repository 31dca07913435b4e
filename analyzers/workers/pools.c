#include "pools.h"

#include "supply.h"

enum {
    LEAST_PART = 100, /* of a thread's sampled time, for a line's waits to be worth the question */
    LEAST_PERIODS = 10, /* of time after the waits, to see a crew at rest in */
    IDLE_FACTOR = 4,    /* a pool is this many times less busy then */
};

struct waiting_line {
    uint32_t frame; /* the user's, or else the innermost */
    struct waits waits;
};

static bool may_wait_for_pool(const struct sample_index *index, const struct sample *sample)
{
    enum purpose purpose = index->stacks[sample->stack].purpose;
    return sample_is_parked(sample) && purpose != PURPOSE_NEXT_BATCH &&
           purpose != PURPOSE_RESTART && purpose != PURPOSE_REQUEST &&
           sample_bottleneck(index, sample) == BOTTLENECK_INPUT;
}

static uint32_t line_of(const struct sample_index *index, const struct sample *sample)
{
    return index->stacks[sample->stack].own ? index->stacks[sample->stack].own : sample->stack;
}

/* Each look after a wait counts by itself: the time that one stands for may reach into the wait. */
static bool is_pool(const struct crews *crews, const struct waits *waits)
{
    CLEANUP(supply_deinit) struct supply supply;
    supply_find(&supply, crews, waits);
    if (!supply.all.count)
        return false;
    int64_t period = crews->host->samples.threads[waits->thread].period;
    CLEANUP(intervals_deinit) struct intervals after = {0};
    ARRAY_EACH (wait, &waits->times.list) {
        int64_t until = wait->end + (wait->end - wait->start);
        intervals_add(&after, wait->end + period / 2,
                      wait == ARRAY_LAST(&waits->times.list)
                          ? until
                          : min64(until, wait[1].start - period / 2));
    }
    intervals_normalise(&after);
    int64_t work[2] = {0};
    const struct supplier *chief = supply.all.items;
    SUPPLIER_SAMPLES(sample, member, chief, waits)
    for (size_t i = 0; i < 2 && supplier_works_in(chief, sample); i++) {
        const struct intervals *set = i ? &after : &waits->times;
        work[i] += intervals_overlap(set, sample->start, sample->end) +
                   (intervals_touch(set, sample->end, sample->end) ? sample->weight : 0);
    }
    return intervals_length(&after) >= LEAST_PERIODS * period &&
           share_of(work[1], intervals_length(&after)) * IDLE_FACTOR <
               share_of(work[0], intervals_length(&waits->times));
}

static void mark_thread(const struct crews *crews, uint32_t thread)
{
    struct sample_index *index = &crews->host->samples;
    CLEANUP(table_deinit) TABLE(struct waiting_line) lines = {0};
    int64_t sampled = 0;
    SAMPLES_IN (sample, index->trace, thread, INT64_MIN, INT64_MAX) {
        struct interval reach = sample_reach(sample);
        sampled += reach.end - reach.start;
        if (may_wait_for_pool(index, sample))
            intervals_add(&TABLE_ROW(&lines, &(uint32_t){line_of(index, sample)})->waits.times,
                          reach.start, reach.end);
    }
    OWNED bool *has_pool = allocate(lines.count, sizeof *has_pool);
    ARRAY_EACH (line, &lines) {
        line->waits.thread = thread;
        intervals_normalise(&line->waits.times);
        has_pool[line - lines.items] =
            intervals_length(&line->waits.times) > sampled / LEAST_PART &&
            is_pool(crews, &line->waits);
        intervals_deinit(&line->waits.times);
    }
    SAMPLES_IN (sample, index->trace, thread, INT64_MIN, INT64_MAX)
        if (may_wait_for_pool(index, sample) &&
            has_pool[TABLE_FIND(&lines, &(uint32_t){line_of(index, sample)})])
            sample_take_as_own_work(index, sample);
}

void pools_mark(const struct crews *crews)
{
    const struct host_index *host = crews->host;
    for (uint32_t thread = 0; crews->all.count && thread < host->trace->threads.count; thread++)
        if (host->samples.threads[thread].period && !host->samples.threads[thread].is_helper)
            mark_thread(crews, thread);
}
