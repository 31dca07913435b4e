/* Finds all of a device's loops, from the best evidence for each, and chooses the main one. */
#ifndef GPUGAP_ANALYZERS_LOOP_SEARCH_H
#define GPUGAP_ANALYZERS_LOOP_SEARCH_H

#include "loop.h"
#include "src/result/result.h"

/* Fewer repeats may be chance. With these, averages leave out the first. */
enum { FEWEST_TO_TRUST = 5 };

/* All zeros is empty. */
struct loops {
    ARRAY(struct loop) all;  /* in order */
    const struct loop *main; /* NULL if none is fit to be */
};

void loops_deinit(struct loops *loops);

/* `is_chosen`: the user chose the window. The result gets only the explanations. */
void loops_find(struct loops *loops, const struct timeline *timeline, bool is_chosen,
                struct result *result);

/* batches.c. `awaited` is a server's time without requests. */
void loops_prefer_batches(struct loops *loops, const struct timeline *timeline,
                          const struct intervals *awaited);

/* Whether it is a loop of the program's, and no chance repeat in a set-up. */
bool loop_is_plausible(const struct timeline *timeline, const struct loop *loop);

/* The window's time from its start to its end. */
int64_t loop_span(const struct timeline *timeline, const struct loop *loop);

/* The time that a step takes, at that percentile of the steps from `first` on. */
int64_t loop_step_time(const struct timeline *timeline, const struct loop *loop, size_t first,
                       int percent);

/* How many first steps are start-up. */
size_t loop_warm_up(const struct timeline *timeline, const struct loop *loop);

#endif
