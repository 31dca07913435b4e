/* Rules on 'rank', the time in which a job's ranks wait for each other. */
#ifndef GPUGAP_ANALYZERS_JOB_CHECKS_H
#define GPUGAP_ANALYZERS_JOB_CHECKS_H

#include "gate.h"

/*
 * Whether the rule is one of those, and a run is a job or waits in kernels. Otherwise it is an
 * ordinary rule on the host's state.
 */
bool rule_is_on_job(const struct gate *gate, const struct rule *rule);

void check_job_rule(const struct gate *gate, const struct rule *rule);

#endif
