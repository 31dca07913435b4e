/*
 * Shares the pieces of gaps among what the launching thread was doing in them. What a sample covers
 * is its own. The rest of a long piece goes to the looks inside it; that of short ones is pooled,
 * and goes to the looks inside all of them. What no look can stand for is unseen.
 */
#ifndef GPUGAP_ANALYZERS_HOST_PROFILE_H
#define GPUGAP_ANALYZERS_HOST_PROFILE_H

#include "attribution.h"

/* What kind of piece it was. Only pieces that are alike in these are pooled. */
enum piece_trait {
    TRAIT_HOST = 1,         /* its cause */
    TRAIT_STEADY = 2,       /* in the iterations */
    TRAIT_LONG = 4,         /* host work of its own, and no launch's overhead */
    TRAIT_LAUNCH_BOUND = 8, /* a graph would remove it */
    TRAIT_DRAINED = 16,     /* a whole gap, after a wait for the GPU outside any call */
    TRAIT_LIMIT = 32,
};

struct host_share {
    struct share_key {
        uint32_t stack, holder, reason;
        uint32_t under; /* for a helper thread, the main thread's stack */
        uint32_t range;
        uint8_t activity, bottleneck, traits, unused;
    } key;
    int64_t idle, samples;
    int64_t guessed; /* the part of `idle` that comes from single looks */
    int64_t votes;   /* in its pool, until the profile is closed */
};

struct host_vote {
    uint32_t share;
    int64_t weight;
};

/* A stretch in which a share's thread was parked. */
struct host_wait {
    int64_t start, end;
    uint32_t share, thread;
};

/* All zeros, but for `host`, is empty. */
struct host_profile {
    struct host_index *host;
    TABLE(struct host_share) shares;
    int64_t pools[TRAIT_LIMIT];
    int64_t syncs[2]; /* once closed: host time that proved a wait for the GPU; by TRAIT_STEADY */
    int64_t last[BOTTLENECK_COUNT]; /* the last piece's time, as far as its own samples tell */
    ARRAY(struct host_vote) votes;
    ARRAY(struct host_wait) waits;
    struct enclosing range; /* the last one looked up, for `range_thread` from `range_from` on */
    uint32_t range_thread, last_share;
    int64_t range_from;
};

void host_profile_deinit(struct host_profile *profile);

void host_profile_add(struct host_profile *profile, uint32_t thread, int64_t start, int64_t end,
                      unsigned traits);

/* Gives `time` to one sample. */
void host_profile_charge(struct host_profile *profile, const struct sample *sample, int64_t time,
                         unsigned traits);

/* After the last piece: shares the pools out. No share can be looked up afterwards. */
void host_profile_close(struct host_profile *profile);

static inline void move_to_sync(int64_t causes[CAUSE_COUNT], int64_t time)
{
    time = min64(time, causes[CAUSE_HOST]);
    causes[CAUSE_HOST] -= time;
    causes[CAUSE_SYNC] += time;
}

static inline enum host_state share_state(const struct host_share *share)
{
    static const enum host_state states[ACTIVITY_COUNT] = {
        [ACTIVITY_UNSEEN] = STATE_UNSEEN, [ACTIVITY_RUNNING] = STATE_RUNNING,
        [ACTIVITY_GC] = STATE_GC,         [ACTIVITY_GIL] = STATE_GIL,
        [ACTIVITY_CPU] = STATE_CPU,       [ACTIVITY_LOCK] = STATE_LOCK,
        [ACTIVITY_SLEEP] = STATE_SLEEP,   [ACTIVITY_FILE_READ] = STATE_IO,
        [ACTIVITY_FILE_WRITE] = STATE_IO, [ACTIVITY_PEER_READ] = STATE_IO,
        [ACTIVITY_PEER_WRITE] = STATE_IO, [ACTIVITY_BLOCKED] = STATE_UNSEEN};
    return share->key.bottleneck == BOTTLENECK_RANK ? STATE_RANK : states[share->key.activity];
}

static inline bool share_is_seen(const struct host_share *share)
{
    return share->key.stack || share->key.under || share_state(share) != STATE_UNSEEN;
}

#endif
