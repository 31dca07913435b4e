/*
 * Waiting is not work. A thread that waits for a producer gains nothing by coming to that wait
 * sooner, so in the replay the call after it keeps its time.
 */
#ifndef GPUGAP_ANALYZERS_PACE_H
#define GPUGAP_ANALYZERS_PACE_H

#include "analyzers/steps/iterations.h"
#include "analyzers/timeline/schedule.h"

/*
 * By call: the BOTTLENECK() that most of such a wait before it is, or 0. The caller gives it to
 * release. NULL if no producer sets the pace.
 */
uint8_t *pace_find(const struct schedule *schedule, const struct iterations *iterations);

#endif
