/*
 * The CI gate. Counts repeat from run to run and times do not, so a baseline is compared on counts,
 * and time fails a build only by an explicit rule, or with three runs a side that lie well apart.
 */
#ifndef GPUGAP_ANALYZERS_GATE_H
#define GPUGAP_ANALYZERS_GATE_H

#include "budget.h"
#include "runs.h"
#include "src/result/verdict.h"

/* There is at least one run; there may be no baselines. Into an empty verdict. */
void gate_check(const struct runs *runs, const struct runs *baselines, const struct budget *budget,
                struct verdict *verdict);

/* Adds the text of a budget that these runs pass, and that one more call an iteration fails. */
void gate_propose_budget(const struct runs *runs, struct text *out);

#endif
