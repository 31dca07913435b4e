/* What a change came to: the step before and after it, and what became of the findings. */
#ifndef GPUGAP_ANALYZERS_OUTCOME_H
#define GPUGAP_ANALYZERS_OUTCOME_H

#include "analyzers/compare/runs.h"
#include "src/result/comparison.h"

/* A job's, or the mean of its devices'; 0 if it has none. */
int64_t step_of(const struct result *result, bool as_traced);

/* The findings are those of each side's first run. It leaves `within_noise` alone. */
void compare_outcomes(const struct runs *before, const struct runs *after,
                      struct comparison *comparison);

#endif
