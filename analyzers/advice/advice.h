/* What to do about a finding, chosen by its evidence from one table. */
#ifndef GPUGAP_ANALYZERS_ADVICE_H
#define GPUGAP_ANALYZERS_ADVICE_H

#include "analyzers/fixes/fix.h"

/* Adds the advice, and returns what it rests on. */
const char *advice_add(struct text *out, const struct fix *fix, const struct draft *draft);

/* Whether it was told that its host code lies between operators. */
bool advice_is_for_launches(const struct finding *finding);

#endif
