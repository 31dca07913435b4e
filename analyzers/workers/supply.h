/*
 * Who ended some waits, and what they were doing.
 *
 * No trace shows who woke a thread. So of the crews that are at work during the waits, those with
 * the best evidence are taken. `enum evidence` lists it, the weakest first.
 */
#ifndef GPUGAP_ANALYZERS_SUPPLY_H
#define GPUGAP_ANALYZERS_SUPPLY_H

#include "crews.h"

struct waits {
    struct intervals times;
    uint32_t thread; /* one of those that wait; it is no supplier */
};

enum evidence {
    IS_KIN = 1,      /* the waiting process's own threads, or its descendants */
    HANDS_OVER = 2,  /* it writes or wakes in most waits, as a logger may too */
    IS_BUSY = 4,     /* it does more than sleep */
    KEEPS_TIME = 8,  /* it writes or wakes as most waits end, and far more often than by chance */
    CAN_REACH = 16,  /* only a process's own thread ends its wait on a lock, perhaps as a relay */
    IS_LOADERS = 32, /* the wait is for a DataLoader's batch, and these are its workers */
};

struct supplier {
    const struct crew *crew;
    const struct host_index *host;
    unsigned evidence;
    bool counts_sleep, counts_fetching; /* as its work; an idle thread does both too */
    bool may_relay;                     /* it wakes from a pipe in most waits */
    struct intervals work;              /* when any of its threads is at work */
    int64_t in_waits;                   /* of that */
};

/* All zeros is nobody. */
struct supply {
    ARRAY(struct supplier) all; /* the one that works for most of the waits first */
    bool is_guess; /* nothing ties it to the waits' ends, and it is not alone at work */
};

/* Every crew of the run that could work for the waiting thread, in no order. */
void supply_list(struct supply *supply, const struct crews *crews, const struct waits *waits);

/* Of those, the ones that end the waits. */
void supply_find(struct supply *supply, const struct crews *crews, const struct waits *waits);

void supply_deinit(struct supply *supply);

bool supplier_works_in(const struct supplier *supplier, const struct sample *sample);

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
