#include "host_profile.h"

enum {
    LONG_PERIODS = 4, /* a piece of this many has enough looks of its own */
    MOST_STRETCH = 2, /* looks stand for up to this many times their weight */
};

void host_profile_deinit(struct host_profile *profile)
{
    table_deinit(&profile->shares);
    array_deinit(&profile->votes);
    array_deinit(&profile->waits);
}

static struct enclosing range_at(struct host_profile *profile, uint32_t thread, int64_t time)
{
    if (thread + 1 != profile->range_thread || time < profile->range_from ||
        time >= profile->range.until) {
        profile->range = range_index_at(&profile->host->ranges, thread, time);
        profile->range_thread = thread + 1;
        profile->range_from = time;
    }
    return profile->range;
}

static struct host_share *share_for(struct host_profile *profile, const struct share_key *key)
{
    if (profile->last_share >= profile->shares.count ||
        memcmp(&profile->shares.items[profile->last_share].key, key, sizeof *key) != 0)
        profile->last_share = TABLE_INTERN(&profile->shares, key);
    return &profile->shares.items[profile->last_share];
}

static void add_unseen(struct host_profile *profile, uint32_t thread, int64_t start, int64_t end,
                       unsigned traits)
{
    profile->last[BOTTLENECK_WORK] += max64(0, end - start);
    for (int64_t until; start < end; start = until) {
        struct enclosing range = range_at(profile, thread, start);
        until = min64(end, range.until);
        share_for(profile, &(struct share_key){.range = range.own, .traits = (uint8_t)traits})
            ->idle += until - start;
    }
}

/* What the main thread was doing then, if the sample is a helper's and that names the user's code.
 */
static const struct sample *master_sample(const struct host_profile *profile,
                                          const struct sample *sample, int64_t time)
{
    const struct sample_index *index = &profile->host->samples;
    uint32_t master = host_master_of(profile->host, sample->thread);
    if (master == sample->thread || index->stacks[sample->stack].own)
        return NULL;
    const struct sample *found = sample_near(index, master, time);
    return found && index->stacks[found->stack].own ? found : NULL;
}

static struct host_share *share_of_sample(struct host_profile *profile, const struct sample *sample,
                                          int64_t time, unsigned traits)
{
    const struct sample *master = master_sample(profile, sample, time);
    const struct frame *frames = profile->host->trace->frames.items;
    uint32_t under = master ? master->stack : 0;
    /* How the main thread waits meanwhile is no part of the helper's work. */
    while (frames[under].module && frames[under].package)
        under = frames[under].caller;
    /* A compiler's threads work for the one that called it. */
    enum bottleneck bottleneck =
        master && sample_bottleneck(&profile->host->samples, master) == BOTTLENECK_COMPILE
            ? BOTTLENECK_COMPILE
            : sample_bottleneck(&profile->host->samples, sample);
    return share_for(
        profile, &(struct share_key){sample->stack, sample->holder, sample->reason, under,
                                     range_at(profile, sample->thread, time).own, sample->activity,
                                     (uint8_t)bottleneck, (uint8_t)traits, 0});
}

void host_profile_charge(struct host_profile *profile, const struct sample *sample, int64_t time,
                         unsigned traits)
{
    struct host_share *share = share_of_sample(profile, sample, sample->end, traits);
    share->idle += time;
    share->samples++;
}

static int64_t gather(struct host_profile *profile, uint32_t thread, int64_t start, int64_t end,
                      unsigned traits);

static bool may_wait_for_worker(const struct host_profile *profile, const struct sample *sample,
                                const struct host_share *share)
{
    enum purpose purpose = sample_purpose(&profile->host->samples, sample);
    return sample_is_parked(sample) && purpose != PURPOSE_RESTART && purpose != PURPOSE_OWN_WORK &&
           purpose != PURPOSE_IMPORT &&
           (share->key.bottleneck == BOTTLENECK_INPUT || share->key.bottleneck == BOTTLENECK_WORK);
}

/* Returns the time that it covers. A parked helper is waiting for the main thread, so ask that. */
static int64_t gather_sample(struct host_profile *profile, const struct sample *sample,
                             int64_t start, int64_t end, unsigned traits)
{
    int64_t cover = sample_cover(sample, start, end), vote = sample_vote(sample, start, end);
    int64_t from = max64(start, sample->start), middle = from + cover / 2;
    if (!cover && !vote)
        return 0;
    const struct sample *master =
        sample_is_parked(sample) && !sample_waits_for_rank(&profile->host->samples, sample)
            ? master_sample(profile, sample, middle)
            : NULL;
    if (master && cover)
        return gather(profile, master->thread, from, from + cover, traits);
    struct host_share *share = share_of_sample(profile, master ? master : sample, middle, traits);
    share->idle += cover;
    share->samples += sample->weight ? max64(1, (cover + vote) / sample->weight) : 1;
    profile->last[share->key.bottleneck] += cover;
    if (!master && may_wait_for_worker(profile, sample, share))
        *ARRAY_PUSH(&profile->waits) = (struct host_wait){
            max64(start, sample->start - sample->weight / 2),
            min64(end, sample->end + sample->weight / 2), profile->last_share, sample->thread};
    if (vote)
        *ARRAY_PUSH(&profile->votes) = (struct host_vote){profile->last_share, vote};
    return cover;
}

/* The time between two samples is left to the looks, if there are any near enough. */
static int64_t gather_between(struct host_profile *profile, uint32_t thread, int64_t start,
                              int64_t end, unsigned traits)
{
    uint32_t master = host_master_of(profile->host, thread);
    int64_t period = profile->host->samples.threads[thread].period;
    if (start >= end || (period && (master == thread || end - start < LONG_PERIODS * period)))
        return 0;
    if (master != thread)
        return gather(profile, master, start, end, traits);
    add_unseen(profile, thread, start, end, traits);
    return end - start;
}

/* Gives out what is certain, and returns how much that was. The looks are left in `votes`. */
static int64_t gather(struct host_profile *profile, uint32_t thread, int64_t start, int64_t end,
                      unsigned traits)
{
    int64_t covered = 0, at = start;
    SAMPLES_IN (sample, profile->host->trace, thread, start, end) {
        covered += gather_between(profile, thread, at, sample->start, traits);
        covered += gather_sample(profile, sample, start, end, traits);
        at = max64(at, sample->end);
    }
    return covered + gather_between(profile, thread, at, end, traits);
}

/* Shares `time` by the votes, and returns what they cannot stand for. */
static int64_t count_votes(struct host_profile *profile, int64_t time)
{
    int64_t total = 0, counted = 0, given = 0;
    ARRAY_EACH (vote, &profile->votes)
        total += vote->weight;
    if (!total)
        return time;
    int64_t shared = min64(time, MOST_STRETCH * total);
    ARRAY_EACH (vote, &profile->votes) {
        struct host_share *share = &profile->shares.items[vote->share];
        counted += vote->weight;
        int64_t part = (int64_t)(__extension__(__int128) shared * counted / total) - given;
        share->idle += part;
        share->guessed += part;
        profile->last[share->key.bottleneck] += part;
        given += part;
    }
    return time - shared;
}

void host_profile_add(struct host_profile *profile, uint32_t thread, int64_t start, int64_t end,
                      unsigned traits)
{
    const struct sampled_thread *threads = profile->host->samples.threads;
    memset(profile->last, 0, sizeof profile->last);
    if (!threads) {
        add_unseen(profile, thread, start, end, traits);
        return;
    }
    profile->votes.count = 0;
    int64_t rest = end - start - gather(profile, thread, start, end, traits);
    int64_t period =
        max64(threads[thread].period, threads[host_master_of(profile->host, thread)].period);
    if (rest >= LONG_PERIODS * period) {
        add_unseen(profile, thread, end - count_votes(profile, rest), end, traits);
        return;
    }
    profile->pools[traits] += rest;
    ARRAY_EACH (vote, &profile->votes) {
        struct host_share *share = &profile->shares.items[vote->share];
        share->votes += vote->weight;
        profile->last[share->key.bottleneck] += min64(rest, vote->weight);
    }
    profile->last[BOTTLENECK_WORK] += profile->votes.count ? 0 : rest;
}

static void share_pools(struct host_profile *profile)
{
    for (unsigned traits = 0; traits < TRAIT_LIMIT; traits++) {
        if (!profile->pools[traits])
            continue;
        profile->votes.count = 0;
        for (uint32_t i = 0; i < profile->shares.count; i++)
            if (profile->shares.items[i].votes && profile->shares.items[i].key.traits == traits)
                *ARRAY_PUSH(&profile->votes) =
                    (struct host_vote){i, profile->shares.items[i].votes};
        int64_t unseen = count_votes(profile, profile->pools[traits]);
        share_for(profile, &(struct share_key){.traits = (uint8_t)traits})->idle += unseen;
    }
}

void host_profile_close(struct host_profile *profile)
{
    share_pools(profile);
    ARRAY_EACH (share, &profile->shares)
        if (share->key.bottleneck == BOTTLENECK_GPU && (share->key.traits & TRAIT_HOST)) {
            profile->syncs[(share->key.traits & TRAIT_STEADY) != 0] += share->idle;
            share->key.traits &= (uint8_t)~TRAIT_HOST;
        }
}
