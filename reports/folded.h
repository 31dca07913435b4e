/* Host time as folded stacks, which flamegraph.pl, speedscope and inferno read. */
#ifndef GPUGAP_REPORTS_FOLDED_H
#define GPUGAP_REPORTS_FOLDED_H

#include <stdio.h>

#include "src/result/result.h"

/* A line a stack: its frames from the outermost, its state in brackets, and its idle nanoseconds.
 */
void folded_write(const struct result *result, FILE *out);

#endif
