#include "pools.h"

#include "supply.h"

/* Workers are not sampled for much longer after a wait. */
#define LONGEST_PAUSE (200 * MILLISECOND)

enum {
    LEAST_PART = 100, /* of a thread's sampled time, for a line's waits to be worth the question */
    LEAST_PERIODS = 10, /* of time after the waits, to see a crew at rest in */
    FEWEST_WAITS = 5,
    IDLE_FACTOR = 4, /* a pool is this many times less busy then */
};

struct waiting_line {
    uint32_t frame; /* the user's, or else the innermost */
    struct waits waits;
};

static bool may_wait_for_pool(const struct sample_index *index, const struct sample *sample)
{
    enum purpose purpose = sample_purpose(index, sample);
    return sample_is_parked(sample) && purpose != PURPOSE_NEXT_BATCH &&
           purpose != PURPOSE_RESTART && purpose != PURPOSE_REQUEST &&
           sample_bottleneck(index, sample) == BOTTLENECK_INPUT;
}

static uint32_t line_of(const struct sample_index *index, const struct sample *sample)
{
    return index->stacks[sample->stack].own ? index->stacks[sample->stack].own : sample->stack;
}

/* The times between waits in which the thread calls CUDA, less a margin at each end. */
static void find_pauses(const struct trace *trace, const struct waits *waits, int64_t margin,
                        struct intervals *pauses)
{
    for (const struct interval *wait = waits->times.list.items;
         wait < ARRAY_LAST(&waits->times.list); wait++) {
        uint32_t call = trace_call_begun_by(trace, waits->thread, wait[1].start);
        if (call != NONE && trace->calls.items[call].end > wait->end)
            intervals_add(pauses, wait->end + margin,
                          min64(wait[1].start - margin, wait->end + LONGEST_PAUSE));
    }
    intervals_normalise(pauses);
}

/* A look stands for time on both sides of it, so this needs pauses that are longer than that. */
static bool rests_in_pauses(const struct trace *trace, const struct supplier *chief,
                            const struct waits *waits, int64_t period)
{
    int64_t weights = 0, looks = 0, work = 0;
    SUPPLIER_SAMPLES (sample, member, chief, waits) {
        weights += sample->weight;
        looks++;
    }
    CLEANUP(intervals_deinit) struct intervals pauses = {0};
    find_pauses(trace, waits, (period + weights / max64(1, looks)) / 2, &pauses);
    ARRAY_EACH (pause, &pauses.list)
        work += intervals_overlap(&chief->work, pause->start, pause->end);
    return intervals_length(&pauses) >= LEAST_PERIODS * period &&
           share_of(work, intervals_length(&pauses)) * IDLE_FACTOR <
               share_of(chief->in_waits, intervals_length(&waits->times));
}

/* In shorter ones, the looks themselves tell: they find its threads parked, and none at work. */
static bool is_found_parked(const struct trace *trace, const struct supplier *chief,
                            const struct waits *waits, int64_t period)
{
    enum { PARKED = 1, AT_WORK = 2 };
    CLEANUP(intervals_deinit) struct intervals pauses = {0};
    find_pauses(trace, waits, period / 2, &pauses);
    OWNED uint8_t *seen = allocate(pauses.list.count + 1, sizeof *seen);
    SUPPLIER_SAMPLES (sample, member, chief, waits) {
        size_t at = intervals_find(&pauses, sample->start);
        if (supplier_works_in(chief, sample)
                ? intervals_touch(&pauses, sample->start, sample->end)
                : intervals_touch(&pauses, sample->start, sample->start))
            seen[at] |= supplier_works_in(chief, sample) ? AT_WORK : PARKED;
    }
    size_t idle = 0, busy = 0;
    for (size_t at = 0; at < pauses.list.count; at++) {
        idle += seen[at] == PARKED;
        busy += seen[at] >= AT_WORK;
    }
    return idle >= LEAST_PERIODS && idle > IDLE_FACTOR * busy;
}

static bool is_pool(const struct crews *crews, const struct waits *waits)
{
    CLEANUP(supply_deinit) struct supply supply;
    supply_find(&supply, crews, waits);
    int64_t period = crews->host->samples.threads[waits->thread].period;
    return supply.all.count &&
           (rests_in_pauses(crews->host->trace, supply.all.items, waits, period) ||
            is_found_parked(crews->host->trace, supply.all.items, waits, period));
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
            line->waits.times.list.count >= FEWEST_WAITS &&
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
    const struct thread *threads = host->trace->threads.items;
    if (!crews->all.count || !host->trace->worker_samples.count)
        return;
    for (uint32_t thread = 0; thread < host->trace->threads.count; thread++)
        if (threads[thread].first_call < threads[thread].end_call &&
            host->samples.threads[thread].period && !host->samples.threads[thread].is_helper)
            mark_thread(crews, thread);
}
