/*
 * How far the untraced time and each saving may be off. The shares were fitted to the corpus's open
 * programs, and tests/bench/score.py says how often they hold.
 */
#ifndef GPUGAP_ANALYZERS_RANGES_H
#define GPUGAP_ANALYZERS_RANGES_H

#include "decision.h"
#include "fix.h"

/*
 * Gives the device and its steps their tracing and its uncertainty, if the trace has prices.
 * Returns the steps' measured time over their estimate, which is 1 without a measurement.
 */
double report_tracing(const struct decisions *decisions, struct device_result *device);

/* Sets the range of a finding that has its savings. `fix` is the one that it reports. */
void range_finding(const struct decision *decision, const struct fix *fix,
                   const struct device_result *device, struct finding *finding);

#endif
