/* The gate's rules, one a line. docs/ci.md gives the grammar. */
#ifndef GPUGAP_ANALYZERS_BUDGET_H
#define GPUGAP_ANALYZERS_BUDGET_H

#include "src/result/result.h"

enum { BUDGET_MAX_BYTES = 1 << 20 };

/* Some calls: those of a cause, or those that a name or glob matches, in any letter case. */
struct call_selector {
    const char *pattern; /* NULL: by cause */
    enum cause cause;
};

bool call_selector_matches(const struct call_selector *selector, const char *api);

enum rule_kind { RULE_IDLE, RULE_BUSY, RULE_WINDOW, RULE_CAUSE, RULE_COUNT, RULE_ALLOW };

struct rule {
    const char *text;
    enum rule_kind kind;
    struct call_selector calls; /* for RULE_CAUSE too */
    bool passes_below, passes_equal, passes_above;
    double limit; /* calls, nanoseconds or percent */
    bool percent, per_iteration;
    const char *place; /* RULE_ALLOW: a file, file:line, function or range; "" for anywhere */
};

/* All zeros is empty. */
struct budget {
    struct names names;
    ARRAY(struct rule) rules;
    bool ignores_stacks; /* `allow ... at` then matches only the sites themselves */
};

void budget_deinit(struct budget *budget);

/* Adds the rules in a text. A message starts with "line N: " if `numbered`. */
MUST_CHECK struct error *budget_parse(struct budget *budget, const char *text, bool numbered);

/* Whether an `allow` rule covers this call wherever it is made. */
bool budget_allows_anywhere(const struct budget *budget, const char *api);

/* How many of a site's calls the `allow` rules cover: all by its place, or some by their stacks. */
double budget_allowed_at(const struct budget *budget, const struct result *result,
                         const struct site_result *site, bool per_iteration);

#endif
