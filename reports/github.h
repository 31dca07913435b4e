/* A verdict as GitHub Actions annotations: one on each guilty line. */
#ifndef GPUGAP_REPORTS_GITHUB_H
#define GPUGAP_REPORTS_GITHUB_H

#include <stdio.h>

#include "src/result/verdict.h"

/* GitHub shows an annotation in the diff only if its file is relative to the repository. */
void github_write_verdict(const struct verdict *verdict, FILE *out);

#endif
