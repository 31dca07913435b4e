/* Decides which fixes are worth making on one device, by replaying each, and ranks them. */
#ifndef GPUGAP_ANALYZERS_FINDINGS_H
#define GPUGAP_ANALYZERS_FINDINGS_H

#include "replay.h"
#include "tally.h"

/* Adds to `result->findings`, and sets the device's total saving and its estimate of tracing. */
void findings_add(const struct replay_input *input, const struct tally *tally, int64_t device,
                  struct result *result);

#endif
