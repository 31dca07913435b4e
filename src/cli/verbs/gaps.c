#include "output.h"
#include "reports/csv.h"
#include "reports/json.h"
#include "reports/report_words.h"
#include "src/cli/load/load.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"

#define FORMATS "text|csv|json"
enum { AS_TEXT, AS_CSV, AS_JSON };

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    const char *path = NULL;
    int format = -1;
    int64_t top = -1, shortest = -1;
    const struct option options[] = {
        {OPTION_COUNT, "top", &top, "N",
         "the N longest; 0 for all (default 20, or all with --min)"},
        {OPTION_TIME, "min", &shortest, "TIME", "only gaps at least this long, such as 50us"},
        OUTPUT_OPTIONS(&format, FORMATS, &path),
        LOADER_OPTIONS(&loader),
        {0}};
    PARSE_OPTIONS(line, options);
    options_command_as_operands(line);
    if (line->operands.list.count != 1)
        return usage_error(line, "gaps needs one trace");
    CLEANUP(output_close) struct output output;
    TRY(output_open_report(path, &line->operands, &output));
    loader.analysis.gap_count = top > 0 ? (size_t)top : top < 0 && shortest < 0 ? 20 : SIZE_MAX;
    loader.analysis.shortest_gap = shortest;
    loader.analysis.without_findings = true;

    CLEANUP(trace_deinit) struct trace trace;
    CLEANUP(result_deinit) struct result result;
    trace_init(&trace);
    result_init(&result);
    TRY(load_trace(&loader, line->operands.list.items[0], &trace));
    TRY(loader_analyze(&loader, &trace, &result));
    terminal_progress(NULL);
    for (; result.gaps.count > loader.analysis.gap_count; result.gaps.count--)
        fields_deinit(gap_fields, ARRAY_LAST(&result.gaps));
    if (result_doubt(&result))
        terminal_say("warning: %s", result_doubt(&result));

    struct document document = {0};
    format = output_format_for(format, path, FORMATS);
    if (format == AS_CSV) {
        csv_write_gaps(&result, output.file);
    } else if (format == AS_JSON) {
        json_write_gaps(&result, output.file);
    } else {
        describe_gaps(&document, &result);
        output_document(&output, &document, false);
    }
    return output_commit(&output);
}

const struct verb gaps_verb = {
    "gaps",
    "list single gaps, each with its cause",
    "[OPTIONS] TRACE",
    "Lists the longest gaps, each with the operations around it, its causes, and the\n"
    "calls inside it.",
    "gpugap gaps app.gpugap --top 5\ngpugap gaps app.gpugap --min 50us --format csv",
    STATUS_USAGE,
    run};
