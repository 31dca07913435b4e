/* Slow steps and drift, in words. */
#ifndef GPUGAP_REPORTS_SLOW_WORDS_H
#define GPUGAP_REPORTS_SLOW_WORDS_H

#include "report_words.h"

/* Adds "a garbage collection at train.py:70". */
void add_slow_site(struct text *out, const struct slow_site *site);

/* Whether the first screen speaks of them. */
bool slow_steps_matter(const struct device_result *device);

/* For the first screen: what matters of one device's, and of a job's. */
void describe_slow_steps(const struct subject *subject);
void describe_slow_rank(struct document *document, const struct result *result);

/* All that is known of them, for after it. */
void describe_slow_tables(const struct subject *subject);

#endif
