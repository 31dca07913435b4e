/* Turns the decisions on one device's fixes into findings, with their sites and words. */
#ifndef GPUGAP_ANALYZERS_FINDINGS_H
#define GPUGAP_ANALYZERS_FINDINGS_H

#include "analyzers/fixes/fix_costs.h"
#include "analyzers/fixes/proposal.h"

struct finding_list {
    ARRAY(struct finding) all;
};

/*
 * Adds to `result->findings`, and sets the device's total saving and its estimate of tracing.
 * `minor`, unless it is NULL, gets the stalls in the steps that are too rare to report for one
 * rank.
 */
void choose_fixes(const struct model *model, const struct proposals *proposals,
                  const struct fix_costs *fix_costs, int64_t device, struct result *result,
                  struct finding_list *minor);

/* Gives a saved report's findings the titles that it lacks. An unknown id is its own title. */
void title_findings(struct result *result);

#endif
