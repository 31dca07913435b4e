/*
 * A batching window opens when a thread wakes for a first request, and closes a fixed time later.
 * So it shows as one length by which most lulls end after a waking, however long they are.
 */
#include "requests.h"

enum {
    LEAST_PERIODS = 2, /* a shorter one cannot be told from waking up */
    FEWEST_LULLS = 5,
    MOST_WAKINGS = 64, /* of a lull's last, that are looked at */
};

struct lead {
    int64_t length; /* from a waking to its lull's end */
    uint32_t lull;
};

struct leads {
    ARRAY(struct lead) all;
};

struct last_wait {
    uint32_t stack;
    size_t count;
};

struct endings {
    TABLE(struct last_wait) stacks;
    size_t timed, untimed; /* lulls whose last wait was seen to end by the clock, or otherwise */
};

COMPARE(shortest_first, struct lead)
{
    ORDER_BY(a->length, b->length);
    return 0;
}

/* The looks from outside come at other moments than those from inside, and may miss a wait. */
static void count_ending(const struct trace *trace, const struct sample *wait,
                         struct endings *endings)
{
    const struct thread *thread = &trace->threads.items[wait->thread];
    const struct sample *all = trace->worker_samples.items;
    uint32_t next = thread->first_worker_sample;
    SKIP_WHILE(next, thread->end_worker_sample, all[at].start <= wait->end);
    bool is_seen = next > thread->first_worker_sample && all[next - 1].end >= wait->start;
    if (wait->activity == ACTIVITY_SLEEP || (is_seen && (all[next - 1].signs & SIGN_TIMED_OUT)))
        endings->timed++;
    else
        endings->untimed += is_seen;
}

/* The lull's last wait is the one that began last. */
static void add_lull(const struct host_index *host, const struct row_list *threads,
                     const struct waits *lulls, uint32_t number, struct leads *leads,
                     struct endings *endings)
{
    const struct trace *trace = host->trace;
    struct interval lull = lulls->times.list.items[number];
    const struct sample *last = NULL;
    ARRAY_EACH (row, &threads->rows) {
        uint32_t first = trace_sample_from(trace, *row, lull.start), end = first;
        SKIP_WHILE(end, trace->threads.items[*row].end_sample,
                   trace->samples.items[at].start < lull.end);
        for (uint32_t at = end - first > MOST_WAKINGS ? end - MOST_WAKINGS : first; at < end;
             at++) {
            const struct sample *sample = &trace->samples.items[at];
            if (sample->activity < ACTIVITY_LOCK || (at > first && sample[-1].end == sample->start))
                continue;
            *ARRAY_PUSH(&leads->all) =
                (struct lead){lull.end - max64(lull.start, sample_reach(sample).start), number};
            last = !last || sample->start > last->start ? sample : last;
        }
    }
    if (!last)
        return;
    TABLE_ROW(&endings->stacks, &last->stack)->count++;
    count_ending(trace, last, endings);
}

/* The middle of the leads that most lulls have within a band of that width; 0 if too few have. */
static int64_t commonest_lead(struct leads *leads, size_t lull_count, int64_t period)
{
    ARRAY_SORT(&leads->all, shortest_first, NULL);
    const struct lead *all = leads->all.items;
    OWNED uint32_t *in_band = allocate(lull_count, sizeof *in_band);
    size_t first = 0, lulls = 0, most = lull_count * 3 / 5;
    int64_t commonest = 0;
    SKIP_WHILE(first, leads->all.count, all[at].length < LEAST_PERIODS * period);
    for (size_t last = first; last < leads->all.count; last++) {
        lulls += in_band[all[last].lull]++ == 0;
        for (; all[last].length - all[first].length > 2 * period + all[first].length / 20; first++)
            lulls -= --in_band[all[first].lull] == 0;
        if (lulls > most) {
            most = lulls;
            commonest = all[(first + last) / 2].length;
        }
    }
    return commonest;
}

struct hold hold_find(const struct timeline *timeline, const struct waits *lulls)
{
    const struct host_index *host = timeline->host;
    size_t count = lulls->times.list.count;
    if (count < FEWEST_LULLS)
        return (struct hold){0};
    CLEANUP(array_deinit) struct leads leads = {0};
    CLEANUP(table_deinit) struct endings endings = {0};
    for (uint32_t number = 0; number < count; number++)
        add_lull(host, &timeline->threads, lulls, number, &leads, &endings);
    if (endings.timed < endings.untimed)
        return (struct hold){0};
    struct last_wait usual = {0};
    ARRAY_EACH (wait, &endings.stacks)
        usual = wait->count > usual.count ? *wait : usual;
    return (struct hold){commonest_lead(&leads, count, host->samples.threads[lulls->thread].period),
                         usual.stack};
}
