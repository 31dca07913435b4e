/*
 * What each meeting had to wait for on its own rank, so that a job can be replayed from meetings
 * alone.
 *
 * Any moment of a rank is reached by several ways, each from the end of an earlier meeting: through
 * the host's code, through the GPU's queue, or through both in turn. One of them set the pace, and
 * the others had slack. One pass over the calls carries the ways of the host and of the GPU's
 * work forward. When one side waits for the other, its ways gain slack and it takes on the other's.
 */
#ifndef GPUGAP_ANALYZERS_WAYS_H
#define GPUGAP_ANALYZERS_WAYS_H

#include "analyzers/attribution/attribution.h"
#include "meetings.h"

/* Adds them to the log, whose meetings are those of `meetings`. */
void ways_find(const struct meetings *meetings, const struct attribution *attribution,
               struct rank_log *log);

#endif
