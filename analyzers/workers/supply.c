#include "supply.h"

enum {
    LEAST_PART = 4, /* of the waits, that a crew must be at work for */
    RIVAL_PART = 2, /* of the busiest crew's work in them, for another to be named too */
};

static void supplier_deinit(struct supplier *supplier)
{
    intervals_deinit(&supplier->work);
}

void supply_deinit(struct supply *supply)
{
    ARRAY_EACH (supplier, &supply->all)
        supplier_deinit(supplier);
    array_deinit(&supply->all);
}

/* The parts of the waits, from 0 to 1, that have a moment of the set in them, and at their end. */
struct hits {
    double inside, at_end;
};

static struct hits count_hits(const struct intervals *moments, const struct waits *waits,
                              int64_t slack)
{
    struct hits hits = {0};
    ARRAY_EACH (wait, &waits->times.list) {
        hits.inside += intervals_touch(moments, wait->start, wait->end + slack);
        hits.at_end += intervals_touch(moments, wait->end - slack, wait->end + slack);
    }
    double count = (double)waits->times.list.count;
    return (struct hits){hits.inside / count, hits.at_end / count};
}

/* The part of the waiting time in which a look would find such a moment by chance. */
static double chance_of(const struct intervals *moments, const struct waits *waits, int64_t slack)
{
    int64_t covered = 0;
    ARRAY_EACH (moment, &moments->list)
        covered += intervals_overlap(&waits->times, moment->start - slack, moment->end + slack);
    return share_of(covered, intervals_length(&waits->times));
}

static void judge_hand_overs(struct supplier *supplier, const struct waits *waits, int64_t slack)
{
    CLEANUP(intervals_deinit) struct intervals writes = {0}, wakings = {0};
    SUPPLIER_SAMPLES(sample, member, supplier, waits)
    {
        if (sample->signs & SIGN_WROTE)
            intervals_add(&writes, sample->start - sample->weight, sample->start);
        if (sample_ends_in_waking(sample, member->end) && sample + 1 < member->end)
            intervals_add(&wakings, sample->end,
                          min64(sample[1].start, sample->end + 2 * (int64_t)sample->weight));
    }
    intervals_normalise(&writes);
    intervals_normalise(&wakings);
    struct hits written = count_hits(&writes, waits, slack),
                woken = count_hits(&wakings, waits, slack);
    supplier->hands_over = written.inside >= 0.5 || woken.inside >= 0.5;
    supplier->counts_sleep =
        written.inside >= 0.5 ||
        (woken.at_end >= 0.5 && woken.at_end >= 1.5 * chance_of(&wakings, waits, slack));
}

static struct supplier weigh(const struct crew *crew, const struct waits *waits, int64_t slack)
{
    struct supplier supplier = {crew};
    judge_hand_overs(&supplier, waits, slack);
    SUPPLIER_SAMPLES(sample, member, &supplier, waits)
    if (supplier_works_in(&supplier, sample))
        intervals_add(&supplier.work, member_reach(member, sample).start,
                      member_reach(member, sample).end);
    intervals_normalise(&supplier.work);
    ARRAY_EACH (wait, &waits->times.list)
        supplier.in_waits += intervals_overlap(&supplier.work, wait->start, wait->end);
    return supplier;
}

/* Another rank's threads and workers feed its own GPU. */
static bool is_of_other_rank(const struct crews *crews, const struct crew *crew, uint32_t process)
{
    const struct trace *trace = crews->host->trace;
    uint32_t owner = crew->key.process != NONE ? crew->key.process : crew->key.parent;
    return owner != NONE && owner != process && trace->processes.items[owner].rank >= 0;
}

void supply_list(struct supply *supply, const struct crews *crews, const struct waits *waits)
{
    *supply = (struct supply){0};
    if (!crews->all.count || !waits->times.list.count)
        return;
    const struct host_index *host = crews->host;
    uint32_t process = host->trace->threads.items[waits->thread].process;
    ARRAY_EACH (crew, &crews->all)
        if (!is_of_other_rank(crews, crew, process))
            *ARRAY_PUSH(&supply->all) =
                weigh(crew, waits, host->samples.threads[waits->thread].period);
}

COMPARE(busiest_first, struct supplier)
{
    ORDER_BY(b->in_waits, a->in_waits);
    return 0;
}

/* The higher, the better the evidence; 0 for a crew that is hardly at work. */
static int standing_of(const struct supplier *supplier, const struct crews *crews,
                       const struct waits *waits)
{
    uint32_t process = crews->host->trace->threads.items[waits->thread].process;
    if (supplier->in_waits <= intervals_length(&waits->times) / LEAST_PART)
        return 0;
    return 1 + 2 * supplier->hands_over + crew_is_under(crews, supplier->crew, process);
}

void supply_find(struct supply *supply, const struct crews *crews, const struct waits *waits)
{
    supply_list(supply, crews, waits);
    ARRAY_SORT(&supply->all, busiest_first, NULL);
    int best = 1;
    ARRAY_EACH (supplier, &supply->all)
        best = (int)max64(best, standing_of(supplier, crews, waits));
    size_t kept = 0;
    ARRAY_EACH (supplier, &supply->all)
        if (standing_of(supplier, crews, waits) == best &&
            (!kept || supplier->in_waits >= supply->all.items[0].in_waits / RIVAL_PART))
            supply->all.items[kept++] = *supplier;
        else
            supplier_deinit(supplier);
    supply->all.count = kept;
    supply->is_guess = kept > 1 && !supply->all.items[0].hands_over;
}
