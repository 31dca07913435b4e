/* A device's host profile, as a result holds it. */
#ifndef GPUGAP_ANALYZERS_HOST_REPORT_H
#define GPUGAP_ANALYZERS_HOST_REPORT_H

#include "host_sites.h"

/* Adds its states, stacks and sites. Unless `whole`, slight stacks are shortened or left out. */
void host_report(const struct host_profile *profile, bool whole, int64_t device,
                 struct result *result);

#endif
