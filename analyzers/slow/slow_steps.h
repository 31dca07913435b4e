/*
 * Sets the slow steps against typical ones, and the last steps against the first. What a step takes
 * beyond the others is shared among the items of its ledger, by how much each has grown.
 */
#ifndef GPUGAP_ANALYZERS_SLOW_STEPS_H
#define GPUGAP_ANALYZERS_SLOW_STEPS_H

#include "analyzers/attribution/attribution.h"
#include "analyzers/steps/iterations.h"

/* Fills the device's `slow_steps` and `drift`. */
void slow_steps_report(struct attribution *attribution, const struct iterations *iterations,
                       struct device_result *device, struct names *names);

#endif
