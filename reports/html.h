/*
 * One self-contained page: the findings, and below them a timeline. reports/page holds its script.
 */
#ifndef GPUGAP_REPORTS_HTML_H
#define GPUGAP_REPORTS_HTML_H

#include <stdio.h>

#include "src/result/result.h"
#include "src/trace/trace.h"

/* What the analysis should keep for the page, over all devices. */
enum { HTML_GAPS = 3000, HTML_SLICES = 4000 };

/* `trace` is what `result` came from; with NULL the timeline has only the result's gaps. */
void html_write(const struct result *result, const struct trace *trace, FILE *out);

#endif
