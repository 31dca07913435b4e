/* A device's copies to and from the host or another GPU, summed by kind and line. */
#ifndef GPUGAP_ANALYZERS_TRANSFERS_H
#define GPUGAP_ANALYZERS_TRANSFERS_H

#include "analyzers/timeline/timeline.h"
#include "src/result/result.h"

void transfers_report(const struct timeline *timeline, int64_t device, struct result *result);

#endif
