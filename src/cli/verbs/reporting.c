#include "reporting.h"

#include "analyzers/job/trim.h"
#include "reports/html.h"
#include "reports/json.h"
#include "reports/report_words.h"
#include "src/cli/load/quotes.h"
#include "src/cli/terminal.h"

struct error *write_report(const struct loader *loader, const struct words *paths,
                           enum report_format format, struct output *output)
{
    CLEANUP(result_deinit) struct result result;
    CLEANUP(trace_deinit) struct trace trace;
    result_init(&result);
    trace_init(&trace);
    struct loader own = *loader;
    own.for_page = format == REPORT_HTML;
    own.analysis.for_comparing = format == REPORT_JSON;
    TRY(load_result(&own, paths, &result, &trace));
    bool has_trace = trace.facts.source != 0;
    terminal_progress(NULL);
    struct document document = {0};
    if (format == REPORT_JSON || format == REPORT_HTML)
        job_trim(&result);
    if (format != REPORT_JSON)
        quotes_load(&result);
    if (format == REPORT_JSON) {
        json_write_report(&result, output->file);
    } else if (format == REPORT_HTML) {
        html_write(&result, has_trace ? &trace : NULL, output->file);
    } else {
        bool suggests = format == REPORT_TEXT && has_trace && paths->list.count == 1;
        describe_report(&document, &result, suggests ? paths->list.items[0] : NULL,
                        loader->shows_all ? ALL_FINDINGS : FIRST_SCREEN);
        output_document(output, &document, format == REPORT_MARKDOWN);
    }
    return output_commit(output);
}
