/* Warnings that a device's records are missing or impossible, and what that leaves unknown. */
#ifndef GPUGAP_ANALYZERS_DOUBT_WARNINGS_H
#define GPUGAP_ANALYZERS_DOUBT_WARNINGS_H

#include "analyzers/timeline/timeline.h"
#include "src/result/result.h"

/* The part of the window that is in the set. */
int64_t doubtful_time(const struct timeline *timeline, const struct intervals *set);

void warn_about_doubts(const struct timeline *timeline, const struct device_result *device,
                       struct result *result);

#endif
