/* A verdict as JUnit XML: one test case a check. */
#ifndef GPUGAP_REPORTS_JUNIT_H
#define GPUGAP_REPORTS_JUNIT_H

#include <stdio.h>

#include "src/result/verdict.h"

void junit_write_verdict(const struct verdict *verdict, FILE *out);

#endif
