/* What only the page draws, for a result's last device. */
#ifndef GPUGAP_ANALYZERS_PAGE_MARKS_H
#define GPUGAP_ANALYZERS_PAGE_MARKS_H

#include "analyzers/attribution/attribution.h"
#include "analyzers/steps/iterations.h"

/* Cuts the time from the window's start to its end into equal parts, and returns the first. */
struct cause_slice *page_add_slices(const struct timeline *timeline, size_t count,
                                    struct result *result);
void page_add_gap(struct cause_slice *slices, size_t count, int64_t origin, const struct gap *gap);

void page_mark_steps(const struct timeline *timeline, const struct iterations *iterations,
                     struct result *result);

#endif
