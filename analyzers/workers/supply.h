/*
 * Who ended some waits, and what they were doing.
 *
 * No trace shows who woke a thread, so a crew is known by two things: it is at work during the
 * waits, and it hands something over in most of them, by a write or by waking. A crew that only
 * works is taken where no other does both. The waiting process's own threads and descendants come
 * before the rest of the run.
 */
#ifndef GPUGAP_ANALYZERS_SUPPLY_H
#define GPUGAP_ANALYZERS_SUPPLY_H

#include "crews.h"

struct waits {
    struct intervals times;
    uint32_t thread; /* one of those that wait; it is no supplier */
};

struct supplier {
    const struct crew *crew;
    bool hands_over;
    bool counts_sleep;     /* it hands over as it wakes, so that its sleeps are its work */
    struct intervals work; /* when any of its threads is at work */
    int64_t in_waits;      /* of that */
};

/* All zeros is nobody. */
struct supply {
    ARRAY(struct supplier) all; /* the one that works for most of the waits first */
    bool is_guess;              /* several are at work, and none was seen to hand over */
};

/* Every crew of the run that could work for the waiting thread, in no order. */
void supply_list(struct supply *supply, const struct crews *crews, const struct waits *waits);

/* Of those, the ones that end the waits. */
void supply_find(struct supply *supply, const struct crews *crews, const struct waits *waits);

void supply_deinit(struct supply *supply);

static inline bool supplier_works_in(const struct supplier *supplier, const struct sample *sample)
{
    return sample_works(sample) || (supplier->counts_sleep && sample_may_work(sample));
}

/* Where the waits' first starts and their last ends. */
static inline struct interval waits_hull(const struct waits *waits)
{
    return (struct interval){waits->times.list.items[0].start, ARRAY_LAST(&waits->times.list)->end};
}

#define SUPPLIER_SAMPLES(sample, member, supplier, waits)   \
    ARRAY_EACH (member, &(supplier)->crew->threads)         \
        for (const struct sample *sample = member->samples; \
             member->thread != (waits)->thread && sample < member->end; sample++)

#endif
