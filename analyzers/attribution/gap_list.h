/* The longest gaps, each explained in full. */
#ifndef GPUGAP_ANALYZERS_GAP_LIST_H
#define GPUGAP_ANALYZERS_GAP_LIST_H

#include "attribution.h"
#include "src/result/result.h"

struct gap_list {
    size_t most;
    int64_t shortest; /* rises as the list fills */
    ARRAY(struct idle_stretch) stretches;
};

void gap_list_deinit(struct gap_list *list);

/* Stretches are offered in order of time. */
void gap_list_offer(struct gap_list *list, const struct idle_stretch *stretch);

/* After the last offer: adds a stretch however short it is. */
void gap_list_keep(struct gap_list *list, const struct idle_stretch *stretch);

void gap_list_report(struct gap_list *list, struct attribution *attribution, int64_t device,
                     struct result *result);

/* For more gaps than could be kept. `device` is a row of the trace's. */
struct gap_sink {
    void (*take)(void *context, uint32_t device, const struct gap_result *gap);
    void *context;
};

/* Hands over every gap of the window, in order of time. */
void gaps_stream(const struct timeline *timeline, struct gap_sink sink);

#endif
