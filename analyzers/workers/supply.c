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

/* Whether it is in a thread that a library runs beside its process's main one. */
static bool is_in_side_thread(const struct host_index *host, const struct sample *sample)
{
    const struct thread *thread = &host->trace->threads.items[sample->thread];
    return sample->stack && !host->samples.stacks[sample->stack].own &&
           thread->tid != host->trace->processes.items[thread->process].pid;
}

/*
 * A side thread that sleeps is a timer. A native one, such as gRPC's poller, waits on its
 * connections whether or not anything was asked.
 */
bool supplier_works_in(const struct supplier *supplier, const struct sample *sample)
{
    const struct host_index *host = supplier->host;
    if (sample->activity == ACTIVITY_SLEEP)
        return supplier->counts_sleep && !is_in_side_thread(host, sample);
    if (signs_fetch(sample->signs))
        return supplier->counts_fetching &&
               (host->samples.stacks[sample->stack].has_python || !is_in_side_thread(host, sample));
    return sample_works(sample);
}

/* Whether most waits have a moment of the set in them. */
static bool comes_in_most(const struct intervals *moments, const struct waits *waits, int64_t slack)
{
    size_t hits = 0;
    ARRAY_EACH (wait, &waits->times.list)
        hits += intervals_touch(moments, wait->start, wait->end + slack);
    return 2 * hits >= waits->times.list.count;
}

/* Each wait's end is set against its middle, which shows what chance brings. */
static bool comes_at_ends(const struct intervals *moments, const struct waits *waits, int64_t slack)
{
    size_t ends = 0, middles = 0, count = waits->times.list.count;
    ARRAY_EACH (wait, &waits->times.list) {
        int64_t middle = wait->start + (wait->end - wait->start) / 2;
        ends += intervals_touch(moments, wait->end - slack, wait->end + slack);
        middles += intervals_touch(moments, middle - slack, middle + slack);
    }
    return 2 * ends >= count && ends >= middles + (count + 2) / 3;
}

/* What the waiting thread itself shows. */
struct waiter {
    uint32_t process;
    int64_t slack; /* by which the end of a wait is uncertain */
    bool locks, fetches, awaits_loader;
};

static struct waiter describe_waiter(const struct host_index *host, const struct waits *waits)
{
    const struct trace *trace = host->trace;
    int64_t locking = 0, fetching = 0, loading = 0, half = intervals_length(&waits->times) / 2;
    SAMPLES_IN (sample, trace, waits->thread, waits_hull(waits).start, waits_hull(waits).end) {
        int64_t time =
            intervals_overlap(&waits->times, sample_reach(sample).start, sample_reach(sample).end);
        locking += sample->activity == ACTIVITY_LOCK ? time : 0;
        loading += sample_purpose(&host->samples, sample) == PURPOSE_NEXT_BATCH ? time : 0;
    }
    WORKER_SAMPLES_OF (sample, trace, waits->thread)
        if (signs_fetch(sample->signs))
            fetching += intervals_overlap(&waits->times, sample_reach(sample).start,
                                          sample_reach(sample).end);
    return (struct waiter){trace->threads.items[waits->thread].process,
                           host->samples.threads[waits->thread].period, locking > half,
                           fetching > half, loading > half};
}

static void judge_hand_overs(struct supplier *supplier, const struct waits *waits, int64_t slack)
{
    CLEANUP(intervals_deinit) struct intervals writes = {0}, wakings = {0}, receipts = {0};
    SUPPLIER_SAMPLES (sample, member, supplier, waits) {
        if (sample->signs & SIGN_WROTE)
            intervals_add(&writes, sample->start - sample->weight, sample->start);
        if (sample + 1 == member->end || !sample_ends_in_waking(sample, member->end))
            continue;
        int64_t until = min64(sample[1].start, sample->end + 2 * (int64_t)sample->weight);
        intervals_add(&wakings, sample->end, until);
        if (sample->activity == ACTIVITY_PEER_READ && !(sample->signs & SIGN_TIMED_OUT))
            intervals_add(&receipts, sample->end, until);
    }
    intervals_normalise(&writes);
    intervals_normalise(&wakings);
    intervals_normalise(&receipts);
    if (comes_in_most(&writes, waits, slack) || comes_in_most(&wakings, waits, slack))
        supplier->evidence |= HANDS_OVER;
    if (comes_at_ends(&writes, waits, slack) || comes_at_ends(&wakings, waits, slack))
        supplier->evidence |= KEEPS_TIME;
    supplier->may_relay = comes_in_most(&receipts, waits, slack);
}

static bool has_several_members(const struct crew *crew)
{
    ARRAY_EACH (member, &crew->threads)
        if (member != crew->threads.items &&
            (crew->key.process != NONE || member->process != crew->threads.items[0].process))
            return true;
    return false;
}

static struct supplier weigh(const struct crews *crews, const struct crew *crew,
                             const struct waits *waits, struct waiter waiter)
{
    struct supplier supplier = {crew, crews->host,
                                crew_is_under(crews, crew, waiter.process) ? IS_KIN : 0};
    judge_hand_overs(&supplier, waits, waiter.slack);
    if (waiter.awaits_loader && supplier.evidence & IS_KIN &&
        strcmp(trace_name(crews->host->trace, crew->key.function), "_worker_loop") == 0)
        supplier.evidence |= IS_LOADERS;
    supplier.counts_fetching = supplier.evidence & (HANDS_OVER | IS_LOADERS);
    supplier.counts_sleep =
        (supplier.evidence & (KEEPS_TIME | IS_LOADERS)) ||
        (supplier.evidence & HANDS_OVER &&
         (has_several_members(crew) || (waiter.locks && crew->key.process == waiter.process)));
    int64_t busy = 0;
    SUPPLIER_SAMPLES (sample, member, &supplier, waits) {
        struct interval reach = member_reach(member, sample);
        if (!supplier_works_in(&supplier, sample))
            continue;
        intervals_add(&supplier.work, reach.start, reach.end);
        busy += sample->activity == ACTIVITY_SLEEP
                    ? 0
                    : intervals_overlap(&waits->times, reach.start, reach.end);
    }
    intervals_normalise(&supplier.work);
    ARRAY_EACH (wait, &waits->times.list)
        supplier.in_waits += intervals_overlap(&supplier.work, wait->start, wait->end);
    supplier.evidence |= busy > intervals_length(&waits->times) / LEAST_PART ? IS_BUSY : 0;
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
    struct waiter waiter = describe_waiter(crews->host, waits);
    bool has_relay = false;
    /* What comes over a connection that the thread made comes from a server. */
    ARRAY_EACH (crew, &crews->all)
        if (!is_of_other_rank(crews, crew, waiter.process) &&
            (!waiter.fetches || crew->signs & SIGN_SERVES)) {
            *ARRAY_PUSH(&supply->all) = weigh(crews, crew, waits, waiter);
            has_relay |= crew->key.process == waiter.process &&
                         ARRAY_LAST(&supply->all)->may_relay && !signs_fetch(crew->signs);
        }
    ARRAY_EACH (supplier, &supply->all)
        if (!waiter.locks || has_relay || supplier->crew->key.process == waiter.process)
            supplier->evidence |= CAN_REACH;
}

COMPARE(busiest_first, struct supplier)
{
    ORDER_BY(b->in_waits, a->in_waits);
    return 0;
}

void supply_find(struct supply *supply, const struct crews *crews, const struct waits *waits)
{
    supply_list(supply, crews, waits);
    ARRAY_SORT(&supply->all, busiest_first, NULL);
    size_t at_work = 0, kept = 0;
    unsigned best = 0;
    ARRAY_EACH (supplier, &supply->all)
        if (supplier->in_waits > intervals_length(&waits->times) / LEAST_PART) {
            best = supplier->evidence > best ? supplier->evidence : best;
            at_work++;
        }
    ARRAY_EACH (supplier, &supply->all)
        if ((size_t)(supplier - supply->all.items) < at_work && supplier->evidence == best &&
            (!kept || supplier->in_waits >= supply->all.items[0].in_waits / RIVAL_PART))
            supply->all.items[kept++] = *supplier;
        else
            supplier_deinit(supplier);
    supply->all.count = kept;
    bool is_only = at_work == 1 && best & CAN_REACH && best & IS_BUSY;
    supply->is_guess = kept && !(best & (KEEPS_TIME | IS_LOADERS)) && !is_only;
}
