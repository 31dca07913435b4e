/* What the lengths of the longest loop's steps say: which are slow, and whether they drift. */
#ifndef GPUGAP_ANALYZERS_STEP_TIMES_H
#define GPUGAP_ANALYZERS_STEP_TIMES_H

#include "analyzers/steps/iterations.h"

/* Steps by their numbers from 0, in order. */
struct step_list {
    ARRAY(uint32_t) all;
};

enum { STEP_BLOCKS = 20 };

struct step_times {
    const struct iterations *iterations;
    int64_t *lengths;
    size_t count;
    struct drift drift; /* without its sites */
    /* By equal parts of the loop, which differ only if it drifts. */
    int64_t usual[STEP_BLOCKS], least_slow[STEP_BLOCKS];
};

void step_times_init(struct step_times *times, const struct timeline *timeline,
                     const struct iterations *iterations);
void step_times_deinit(struct step_times *times);

/* What the step takes beyond a typical one near it, if it is slow; else 0. */
int64_t step_extra(const struct step_times *times, size_t step);

/* Adds some steps from `first` up to `end` that are not slow, spread over those. */
void steps_choose_typical(const struct step_times *times, size_t first, size_t end,
                          struct step_list *typical);

/* The steps at each end that a drift is measured by. */
static inline size_t drift_steps(const struct step_times *times)
{
    return times->count / 5;
}

struct period steps_period(const struct step_times *times, const struct step_list *steps);

#endif
