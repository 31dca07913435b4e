#include "requests.h"

enum {
    LEAST_PART = 50,      /* of the window; a server with fewer lulls is at full load */
    FEWEST_TO_GUESS = 10, /* lulls */
};

bool sample_is_quiet(const struct sample_index *index, const struct sample *sample)
{
    enum purpose purpose = sample_purpose(index, sample);
    return (sample_is_parked(sample) || sample->activity == ACTIVITY_SLEEP) &&
           !sample_waits_for_rank(index, sample) &&
           (!purpose || purpose == PURPOSE_READ || purpose == PURPOSE_EVENT_LOOP);
}

/* When all the process's sampled threads wait, and none is in a call. Returns one of them. */
static uint32_t find_quiet(const struct timeline *timeline, struct intervals *quiet)
{
    const struct trace *trace = timeline->trace;
    const struct sample_index *index = &timeline->host->samples;
    CLEANUP(intervals_deinit) struct intervals busy = {0};
    const struct thread *chief = NULL;
    EACH_THREAD (thread, trace, &timeline->threads) {
        if (thread->first_sample < thread->end_sample &&
            (!chief || thread->end_call - thread->first_call > chief->end_call - chief->first_call))
            chief = thread;
        SAMPLES_IN (sample, trace, *row_, INT64_MIN, INT64_MAX) {
            struct interval reach = sample_reach(sample);
            if (sample_is_quiet(index, sample))
                intervals_add(quiet, reach.start, reach.end);
            /* An idle helper, such as autograd's, says nothing either way. */
            else if (!sample_is_parked(sample) || !index->threads[*row_].is_helper ||
                     sample_waits_for_rank(index, sample))
                intervals_add(&busy, reach.start, reach.end);
        }
    }
    intervals_normalise(quiet);
    EACH_THREAD (thread, trace, &timeline->threads)
        for (const struct call *call = trace->calls.items + thread->first_call;
             call < trace->calls.items + thread->end_call; call++)
            if (intervals_touch(quiet, call->start, call->end))
                intervals_add(&busy, call->start, call->end);
    intervals_normalise(&busy);
    intervals_subtract(quiet, &busy);
    return chief ? (uint32_t)(chief - trace->threads.items) : NONE;
}

/* A lull reaches from its gap's first quiet moment to its last. */
static void find_lulls(const struct timeline *timeline, const struct intervals *quiet,
                       struct intervals *lulls)
{
    struct idle_stretch gap;
    for (struct idle_cursor cursor = {0}; timeline_next_idle(timeline, &cursor, &gap);) {
        if (gap.end - gap.start < LEAST_LULL ||
            intervals_overlap(quiet, gap.start, gap.end) < LEAST_LULL)
            continue;
        size_t first = intervals_find(quiet, gap.start + 1);
        intervals_add(
            lulls, max64(gap.start, quiet->list.items[first].start),
            min64(gap.end, quiet->list.items[intervals_last_before(quiet, first, gap.end)].end));
    }
    intervals_normalise(lulls);
}

static bool idles_in_event_loop(const struct timeline *timeline, const struct waits *lulls)
{
    const struct trace *trace = timeline->trace;
    int64_t time = 0;
    EACH_THREAD (thread, trace, &timeline->threads)
        SAMPLES_IN (sample, trace, *row_, INT64_MIN, INT64_MAX)
            if (timeline->host->samples.stacks[sample->stack].purpose == PURPOSE_EVENT_LOOP &&
                sample_is_parked(sample))
                time += intervals_overlap(&lulls->times, sample_reach(sample).start,
                                          sample_reach(sample).end);
    return time > intervals_length(&lulls->times) / 2;
}

/* Arrivals at random have an upper quartile of five times the lower; a window brings that down. */
static bool are_uneven(const struct intervals *lulls)
{
    OWNED int64_t *lengths = allocate(lulls->list.count, sizeof *lengths);
    for (size_t i = 0; i < lulls->list.count; i++)
        lengths[i] = lulls->list.items[i].end - lulls->list.items[i].start;
    return lulls->list.count >= FEWEST_TO_GUESS &&
           select_percentile(lengths, lulls->list.count, 75) / 3 * 2 >
               select_percentile(lengths, lulls->list.count, 25) + LEAST_LULL;
}

static bool seems_server(const struct timeline *timeline, const struct supply *others,
                         const struct waits *lulls)
{
    uint32_t process = timeline->trace->threads.items[lulls->thread].process;
    ARRAY_EACH (other, &others->all)
        if (other->in_waits > intervals_length(&lulls->times) / 2)
            return false;
    ARRAY_EACH (crew, &timeline->host->crews->all)
        if (crew->key.process == process && signs_fetch(crew->signs))
            return false;
    return idles_in_event_loop(timeline, lulls) && are_uneven(&lulls->times);
}

/* It has a thread for each request, or it wakes for them and is no client. */
static bool takes_part(const struct supplier *other, const struct waits *lulls)
{
    const struct crew *crew = other->crew;
    return (crew->key.process != NONE && 2 * crew->threads.count >= lulls->times.list.count) ||
           (!signs_fetch(crew->signs) &&
            (other->evidence & HANDS_OVER || crew->signs & SIGN_SERVES));
}

/* The lulls, less the work done in them. A lone look at work is a request being taken in. */
static void find_waiting(const struct intervals *quiet, const struct supply *others,
                         const struct waits *lulls, int64_t period, struct intervals *waiting)
{
    CLEANUP(intervals_deinit) struct intervals work = {0}, service = {0};
    ARRAY_EACH (lull, &lulls->times.list) {
        intervals_add(&work, lull->start, lull->end);
        intervals_add(waiting, lull->start, lull->end);
    }
    intervals_normalise(&work);
    intervals_normalise(waiting);
    intervals_subtract(&work, quiet);
    ARRAY_EACH (stretch, &work.list)
        if (stretch->end - stretch->start > period * 3 / 2)
            intervals_add(&service, stretch->start, stretch->end);
    ARRAY_EACH (other, &others->all)
        if (takes_part(other, lulls))
            SUPPLIER_SAMPLES (sample, member, other, lulls)
                if (sample_works(sample) && sample + 1 < member->end && sample_works(sample + 1))
                    intervals_add(&service, sample_reach(sample).start,
                                  sample_reach(sample + 1).end);
    intervals_normalise(&service);
    intervals_subtract(waiting, &service);
}

/* Feeding a server faster gains nothing while it has time to spare. */
static void take_waits_as_own(const struct timeline *timeline)
{
    struct sample_index *index = &timeline->host->samples;
    EACH_THREAD (thread, timeline->trace, &timeline->threads)
        SAMPLES_IN (sample, timeline->trace, *row_, INT64_MIN, INT64_MAX)
            if (sample_is_quiet(index, sample))
                sample_take_as_own_work(index, sample);
}

struct requests requests_take_out(struct timeline *timeline)
{
    const struct sample_index *index = &timeline->host->samples;
    const struct crews *crews = timeline->host->crews;
    if (!(crews->signs & SIGN_SERVES) && !(index->purposes >> PURPOSE_EVENT_LOOP & 1))
        return (struct requests){0};
    CLEANUP(intervals_deinit) struct intervals quiet = {0}, all = {0}, served = {0}, waiting = {0};
    uint32_t thread = find_quiet(timeline, &quiet);
    find_lulls(timeline, &quiet, &all);
    if (!all.list.count)
        return (struct requests){0};
    struct waits lulls = {all, thread};
    CLEANUP(supply_deinit) struct supply others;
    supply_list(&others, crews, &lulls);
    arrivals_find_served(timeline, &others, &lulls, &served);
    bool is_guess = !served.list.count;
    if (is_guess && !seems_server(timeline, &others, &lulls))
        return (struct requests){0};
    lulls.times = is_guess ? all : served;
    find_waiting(&quiet, &others, &lulls, index->threads[thread].period, &waiting);
    int64_t window = intervals_length(&timeline->window);
    if (intervals_length(&waiting) <= window / LEAST_PART)
        return (struct requests){0};
    /* A window must keep some time, even that of a server which got no request at all. */
    if (intervals_length(&waiting) == window)
        intervals_clip(&waiting, waiting.list.items[0].start + 1, INT64_MAX);
    intervals_subtract(&timeline->window, &waiting);
    timeline_index_window(timeline);
    take_waits_as_own(timeline);
    struct requests found = {waiting, is_guess, hold_find(timeline, &lulls)};
    waiting = (struct intervals){0};
    return found;
}
