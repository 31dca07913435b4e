/*
 * Reads a saved JSON report back. Fields that it does not know are skipped; missing ones are empty.
 * A fix keeps its id, an unknown cause becomes `unknown`, and an unknown basis a bound.
 */
#ifndef GPUGAP_RESULT_SAVED_H
#define GPUGAP_RESULT_SAVED_H

#include "result.h"
#include "src/base/input.h"

/* Whether JSON input that was just opened is a report, by its first keys. */
bool saved_report_recognises(const struct input *input);

/* Into a new result. */
MUST_CHECK struct error *saved_report_read(struct input *input, struct result *result);

#endif
