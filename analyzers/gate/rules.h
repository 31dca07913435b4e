/* Holds runs to a budget's limits. */
#ifndef GPUGAP_ANALYZERS_RULES_H
#define GPUGAP_ANALYZERS_RULES_H

#include "analyzers/compare/side.h"
#include "gate.h"

/* Adds a check for each rule that has a limit of its own. */
void rules_check(const struct gate *gate);

/* What the rule limits, on one device: calls, nanoseconds or percent. */
double rule_measure(const struct rule *rule, const struct side *side, const struct budget *budget);

/* Adds where a figure was measured, as far as there is more than one place. */
void side_describe(struct text *out, const struct runs *runs, const struct program_run *run,
                   const struct side *side);

bool rule_passes(const struct rule *rule, double measured);

/* Adds a figure in the rule's unit. */
void rule_add_amount(struct text *out, const struct rule *rule, double amount);

#endif
