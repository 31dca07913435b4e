/* Where a finding's cost lies: at which sites, in which calls, and behind which other thread. */
#ifndef GPUGAP_ANALYZERS_FINDING_SITES_H
#define GPUGAP_ANALYZERS_FINDING_SITES_H

#include "tally.h"

/* Sets `sites`, `apis` and `waited_on`. `idle` is the idle time that the finding is about. */
void finding_locate(const struct tally *tally, bool steady_only, int64_t idle,
                    struct finding *finding, struct names *names);

#endif
