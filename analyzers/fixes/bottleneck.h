/*
 * A bottleneck is what the launching thread does while the GPU waits: its own work, reading input,
 * waiting for the GIL and so on. The fixes for those share an edit, evidence and questions.
 */
#ifndef GPUGAP_ANALYZERS_BOTTLENECK_H
#define GPUGAP_ANALYZERS_BOTTLENECK_H

#include "fix.h"

/* For `fix.edit`: hides the fix's share of each long stretch. */
unsigned hide_bottleneck(const struct candidate *candidate);

/* For `fix.is_promising`. */
bool promising_if_costly(const struct trial *trial);

/* For `fix.recurs`: it comes three times, and matters even without its worst stretch. */
bool recurs_if_periodic(const struct trial *trial);

/* The members that they have in common. */
#define HIDES_BOTTLENECK(which)                                                                 \
    .sees = ALL_CLASSES, .sees_captured = true, .needs = BOTTLENECK(which) & ~BOTTLENECK(WORK), \
    .concerns = ABOUT_HOST_WORK, .bottleneck = BOTTLENECK_##which, .helps_once = true,          \
    .is_promising = promising_if_costly, .is_bound = always_bound

/* Adds "4.1 ms a step", or "330 ms over 12 stretches". */
void bottleneck_add_cost(struct text *out, const struct draft *draft);

/*
 * Adds `opening` and the fix's time; then where most of it lies, as in ": 2.7 ms in torchmetrics
 * and 1.1 ms in tokenize"; then that the samples are few, if they are.
 */
void bottleneck_add_evidence(struct text *out, const struct draft *draft, const char *opening);

/* Whether a line or a function of the user's is named. */
bool bottleneck_is_placed(const struct draft *draft);

/* Each is true if it holds for most of the fix's time. Names are as for is_among. */
bool bottleneck_is_under(const struct draft *draft, const char *package, const char *function);
bool bottleneck_has_activity(const struct draft *draft, enum activity activity);
bool bottleneck_has_purpose(const struct draft *draft, enum purpose purpose);
bool bottleneck_has_stacks(const struct draft *draft);
bool waits_for_loader(const struct draft *draft);
bool waits_for_answer(const struct draft *draft);

/*
 * Whether a tenth of the fix's time, or of that at its first site's line, is in calls into the
 * package. Only some samples of a line have native frames.
 */
bool bottleneck_touches(const struct draft *draft, const char *package, const char *function,
                        bool only_first_site);

/* Why the thread had no CPU, or "". */
const char *bottleneck_reason(const struct draft *draft);

#endif
