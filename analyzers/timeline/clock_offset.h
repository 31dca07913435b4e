/*
 * How far a device's times are from the host's. CUPTI maps one clock onto the other, and can be out
 * by as much as the gaps being explained. Two things bound the error: work starts after its launch
 * begins, and ends before a wait for it returns. Where the times keep to both, they are left alone.
 */
#ifndef GPUGAP_ANALYZERS_CLOCK_OFFSET_H
#define GPUGAP_ANALYZERS_CLOCK_OFFSET_H

#include "timeline.h"

struct offset_stretch {
    int64_t start;
    int64_t offset; /* to add to a device time */
};

struct clock_offsets {
    ARRAY(struct offset_stretch) stretches; /* empty if no time needs correcting */
    int64_t largest;
    int64_t
        uncertainty; /* the distance between the bounds at the largest offset; -1: only one bound */
};

void clock_offsets_init(struct clock_offsets *offsets, const struct timeline *timeline);
void clock_offsets_deinit(struct clock_offsets *offsets);

int64_t clock_offset_at(const struct clock_offsets *offsets, int64_t time);

#endif
