/* Gaps as CSV, one a row. */
#ifndef GPUGAP_REPORTS_CSV_H
#define GPUGAP_REPORTS_CSV_H

#include <stdio.h>

#include "src/result/result.h"

void csv_write_gaps(const struct result *result, FILE *out);

#endif
