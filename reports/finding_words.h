/* A result's findings in words: the few that fit the first screen, or all of them. */
#ifndef GPUGAP_REPORTS_FINDING_WORDS_H
#define GPUGAP_REPORTS_FINDING_WORDS_H

#include "document.h"
#include "src/result/result.h"

enum extent_of_report { FIRST_SCREEN, ALL_FINDINGS };

enum { SCREEN_LINES = 24 };

/*
 * Those of one device, or with -1 the job's. The screen begins at the document's last title, and
 * ends with these.
 */
void describe_findings(struct document *document, const struct result *result, int64_t device,
                       enum extent_of_report extent);

/* Adds "75 to 82 ms a step (82-90%)". */
void add_finding_saving(struct text *out, const struct result *result,
                        const struct finding *finding);

#endif
