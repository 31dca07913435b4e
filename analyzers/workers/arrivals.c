/* Which lulls a request ends, as against a heartbeat or a probe that comes in them. */
#include "requests.h"

#include <math.h>

#include "src/base/units.h"

/* No server sits idle on a request for longer. What came before that was a probe or a heartbeat. */
#define LONGEST_HOLD (SECOND / 4)
/* Ray's come this often. Most lulls of half the length hold none, and are too brief to time in. */
#define FASTEST_HEARTBEAT (SECOND / 10)
enum { FEWEST_USUAL = 3 };

struct lull_line {
    uint32_t frame; /* the user's, where the launching thread waits as a lull ends */
    int64_t count, all, ended, served, passed_over;
};

/* A helper such as autograd's may make most calls, but it waits at no line of the user's. */
static uint32_t thread_with_lines(const struct timeline *timeline, uint32_t chief)
{
    const struct sample_index *index = &timeline->host->samples;
    EACH_THREAD (thread, timeline->trace, &timeline->threads)
        if (index->threads[chief].is_helper && !index->threads[*row_].is_helper &&
            thread->first_sample < thread->end_sample)
            return *row_;
    return chief;
}

static uint32_t line_of(const struct sample_index *index, uint32_t thread,
                        const struct interval *lull)
{
    const struct sample *last = NULL;
    SAMPLES_IN (sample, index->trace, thread, lull->start - LEAST_LULL, lull->end)
        last = sample_is_quiet(index, sample) ? sample : last;
    return last ? index->stacks[last->stack].own : 0;
}

static bool anyone_works(const struct supply *others, int64_t start, int64_t end)
{
    ARRAY_EACH (other, &others->all)
        if (intervals_touch(&other->work, start, end))
            return true;
    return false;
}

/* What the run's threads do at the sockets that they serve. */
struct ports {
    struct intervals wakings;
    struct intervals own; /* a launching thread itself waits at one */
};

static void ports_deinit(struct ports *ports)
{
    intervals_deinit(&ports->wakings);
    intervals_deinit(&ports->own);
}

static struct ports watch_ports(const struct trace *trace, const struct supply *others,
                                uint32_t process)
{
    struct ports ports = {0};
    ARRAY_EACH (other, &others->all)
        ARRAY_EACH (member, &other->crew->threads) {
            const struct thread *thread = &trace->threads.items[member->thread];
            WORKER_SAMPLES_OF (sample, trace, member->thread) {
                if (!(sample->signs & SIGN_SERVES))
                    continue;
                if (!(sample->signs & SIGN_TIMED_OUT) &&
                    sample_ends_in_waking(sample,
                                          trace->worker_samples.items + thread->end_worker_sample))
                    intervals_add(&ports.wakings, sample->end, sample->end + sample->weight);
                if (member->process == process && thread->first_sample < thread->end_sample)
                    intervals_add(&ports.own, sample_reach(sample).start, sample_reach(sample).end);
            }
        }
    intervals_normalise(&ports.wakings);
    intervals_normalise(&ports.own);
    return ports;
}

/* A waking as a lull begins is more likely the last batch's answer, or a line of its log. */
static bool has_late_waking(const struct intervals *wakings, const struct interval *lull)
{
    return intervals_touch(wakings, lull->start + (lull->end - lull->start) / 4, lull->end);
}

static int64_t mean_length(const struct intervals *lulls)
{
    return intervals_length(lulls) / max64(1, (int64_t)lulls->list.count);
}

/* The time within which three quarters of the lulls that have a waking end after their last. */
static int64_t usual_lag(const struct intervals *wakings, const struct intervals *lulls)
{
    OWNED int64_t *lags = allocate(lulls->list.count, sizeof *lags);
    size_t count = 0;
    ARRAY_EACH (lull, &lulls->list)
        if (has_late_waking(wakings, lull)) {
            size_t last =
                intervals_last_before(wakings, intervals_find(wakings, lull->start), lull->end);
            lags[count++] = max64(0, lull->end - wakings->list.items[last].end);
        }
    return count ? select_percentile(lags, count, 75) : 0;
}

/*
 * Heartbeats fall anywhere, so a lull's end is no closer behind one than any other moment in it.
 * Requests must bring more such ends than that, by two standard deviations.
 */
static bool come_by_chance(const struct intervals *wakings, const struct intervals *lulls)
{
    if (mean_length(lulls) <= FASTEST_HEARTBEAT / 2)
        return false;
    int64_t lag = usual_lag(wakings, lulls);
    CLEANUP(intervals_deinit) struct intervals behind = {0};
    ARRAY_EACH (waking, &wakings->list)
        intervals_add(&behind, waking->start, waking->end + lag);
    intervals_normalise(&behind);
    double surplus = 0, variance = 0;
    ARRAY_EACH (lull, &lulls->list) {
        double chance =
            share_of(intervals_overlap(&behind, lull->start, lull->end), lull->end - lull->start);
        surplus += intervals_touch(&behind, lull->end - 1, lull->end) - chance;
        variance += chance * (1 - chance);
    }
    return surplus <= 2 * sqrt(variance);
}

/* A batching window passes over requests. It follows a wait for the first, as a sleep does not. */
static bool has_window(const struct timeline *timeline, const struct waits *lulls)
{
    int64_t hold = hold_find(timeline, lulls).length;
    return hold && hold + hold / 10 < mean_length(&lulls->times);
}

void arrivals_find_served(const struct timeline *timeline, const struct supply *others,
                          const struct waits *lulls, struct intervals *served)
{
    const struct trace *trace = timeline->trace;
    const struct sample_index *index = &timeline->host->samples;
    CLEANUP(ports_deinit)
    struct ports ports = watch_ports(trace, others, trace->threads.items[lulls->thread].process);
    const struct intervals *wakings = &ports.wakings;
    uint32_t waiter = thread_with_lines(timeline, lulls->thread);
    CLEANUP(table_deinit) TABLE(struct lull_line) lines = {0};
    ARRAY_EACH (lull, &lulls->times.list) {
        struct lull_line *line = TABLE_ROW(&lines, &(uint32_t){line_of(index, waiter, lull)});
        int64_t length = lull->end - lull->start;
        line->count++;
        line->all += length;
        line->passed_over +=
            intervals_touch(wakings, lull->start + length / 4, lull->end - length / 4);
        if (has_late_waking(wakings, lull) &&
            (intervals_touch(wakings, lull->end - LONGEST_HOLD, lull->end) ||
             anyone_works(others, lull->end - LONGEST_HOLD, lull->end)))
            line->ended += length;
        line->served += intervals_overlap(&ports.own, lull->start, lull->end);
    }
    bool waits_at_port = false;
    ARRAY_EACH (lull, &lulls->times.list) {
        const struct lull_line *line = TABLE_ROW(&lines, &(uint32_t){line_of(index, waiter, lull)});
        waits_at_port |= line->served > line->all / 2;
        /* A rare wait that requests do not end is a stall. */
        if (max64(line->ended, line->served) > line->all / 2 &&
            (line->count >= FEWEST_USUAL || !line->passed_over))
            intervals_add(served, lull->start, lull->end);
    }
    intervals_normalise(served);
    if (!waits_at_port && come_by_chance(wakings, served) &&
        !has_window(timeline, &(struct waits){*served, lulls->thread}))
        intervals_deinit(served);
}
