/* Whether a device may be called healthy. */
#ifndef GPUGAP_RESULT_HEALTH_H
#define GPUGAP_RESULT_HEALTH_H

#include "result.h"

/*
 * Sets each device's `healthy` and `health_doubt` from the rest of the result. It seems healthy if
 * it idles for at most a tenth of its window, and its findings would save less than a tenth. In
 * a job, the same holds for its waiting and for the job's findings.
 */
void result_judge_health(struct result *result);

#endif
