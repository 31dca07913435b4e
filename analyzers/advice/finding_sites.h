/* Where a finding's cost lies: at which sites, in which calls, and behind which other thread. */
#ifndef GPUGAP_ANALYZERS_FINDING_SITES_H
#define GPUGAP_ANALYZERS_FINDING_SITES_H

#include "analyzers/fixes/draft.h"

/* Sets `sites`, `apis` and `waited_on`. The finding has its savings, which leave out `after`'s. */
void finding_locate(const struct trial *trial, const struct trial *after, struct finding *finding,
                    struct behind *behind, struct names *names);

#endif
