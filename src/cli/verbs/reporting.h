/* Making a report, for the verbs report and run. */
#ifndef GPUGAP_CLI_REPORTING_H
#define GPUGAP_CLI_REPORTING_H

#include "output.h"
#include "src/cli/load/load.h"

#define REPORT_FORMATS "text|json|markdown|html"
enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_MARKDOWN, REPORT_HTML };

/* Writes the report, and commits the output. */
MUST_CHECK struct error *write_report(const struct loader *loader, const struct words *paths,
                                      enum report_format format, struct output *output);

/* clang-format off */
#define ALL_OPTION(loader) \
    {OPTION_FLAG, "all", &(loader)->shows_all, NULL, "show every finding, with all of its lines"}
/* clang-format on */

#endif
