/* Which calls a budget's `allow` rules cover. */
#ifndef GPUGAP_ANALYZERS_ALLOW_H
#define GPUGAP_ANALYZERS_ALLOW_H

#include "budget.h"

/* Whether a rule covers this call wherever it is made. */
bool budget_allows_call(const struct budget *budget, const char *api);

/* Whether one covers all of a site's calls, by its own place. */
bool budget_allows_site(const struct budget *budget, const struct site_result *site);

/* Whether this rule covers those that come by one of the site's stacks. */
bool rule_allows_stack(const struct rule *rule, const struct result *result,
                       const struct site_result *site, const struct stack_result *stack);

/* Whether it covers any of the result's calls, in either way. */
bool rule_allows_any(const struct rule *rule, const struct result *result);

/* How many of a site's calls the rules cover: all by its place, or some by their stacks. */
double budget_allowed_at(const struct budget *budget, const struct result *result,
                         const struct site_result *site, bool per_iteration);

#endif
