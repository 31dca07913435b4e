/* The outcomes of check, diff and crosscheck in words. */
#ifndef GPUGAP_REPORTS_CHECK_WORDS_H
#define GPUGAP_REPORTS_CHECK_WORDS_H

#include "document.h"
#include "src/result/comparison.h"

void describe_verdict(struct document *document, const struct verdict *verdict);
void describe_diff(struct document *document, const struct comparison *comparison);
void describe_crosscheck(struct document *document, const struct comparison *comparison);

#endif
