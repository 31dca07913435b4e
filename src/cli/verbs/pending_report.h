/* The report that run and capture make of their trace, once that exists. */
#ifndef GPUGAP_CLI_PENDING_REPORT_H
#define GPUGAP_CLI_PENDING_REPORT_H

#include "reporting.h"
#include "src/cli/record/gathering.h"

/* It points into itself, so it must not be moved. */
struct pending_report {
    struct loader loader;
    struct output output;
    const char *path;
    struct text own_path; /* that, with its variables filled in */
    int format;
};

/* clang-format off */
#define PENDING_REPORT_OPTIONS(report) \
    {OPTION_TEXT, "report", &(report)->path, "FILE", \
     "write the report here and not to stdout; takes %q{VAR}"}, \
    {OPTION_CHOICE, "format", &(report)->format, REPORT_FORMATS, \
     "by default text, or what the report's suffix says"}, \
    ALL_OPTION(&(report)->loader)
/* clang-format on */

void pending_report_init(struct pending_report *report);
void pending_report_deinit(struct pending_report *report);

/* Opens the output, and gives the handler that fills it. `trace` is -o's value, or NULL. */
MUST_CHECK struct error *pending_report_open(struct pending_report *report, const char *trace,
                                             struct trace_handler *handler);

#endif
