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

/* A look stands for time on both sides of it, so the time after a wait is taken without its ends.
 */
static bool is_pool(const struct crews *crews, const struct waits *waits)
{
    CLEANUP(supply_deinit) struct supply supply;
    supply_find(&supply, crews, waits);
    if (!supply.all.count)
        return false;
    const struct supplier *chief = supply.all.items;
    int64_t weights = 0, looks = 0;
    SUPPLIER_SAMPLES(sample, member, chief, waits)
    {
        weights += sample->weight;
        looks++;
    }
    int64_t period = crews->host->samples.threads[waits->thread].period,
            margin = (period + weights / max64(1, looks)) / 2;
    int64_t after = 0, work = 0;
    ARRAY_EACH (wait, &waits->times.list) {
        int64_t start = wait->end + margin, end = start + (wait->end - wait->start);
        end = wait == ARRAY_LAST(&waits->times.list) ? start : min64(end, wait[1].start - margin);
        after += max64(0, end - start);
        work += start < end ? intervals_overlap(&chief->work, start, end) : 0;
    }
    return after >= LEAST_PERIODS * period &&
           share_of(work, after) * IDLE_FACTOR <
               share_of(chief->in_waits, intervals_length(&waits->times));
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
