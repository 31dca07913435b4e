#include "analyzers/diff/diff.h"
#include "comparing.h"
#include "output.h"
#include "reports/check_words.h"
#include "reports/json.h"
#include "src/cli/load/load.h"
#include "src/cli/verb.h"

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    CLEANUP(words_deinit) struct words before = {0};
    CLEANUP(words_deinit) struct words after = {0};
    const char *path = NULL;
    int format = -1;
    const struct option options[] = {
        {OPTION_LIST, "before", &before, "TRACE...", "runs before the change"},
        {OPTION_LIST, "after", &after, "TRACE...", "runs after it"},
        OUTPUT_OPTIONS(&format, COMPARISON_FORMATS, &path),
        LOADER_OPTIONS(&loader),
        {0}};
    PARSE_OPTIONS(line, options);
    options_command_as_operands(line);
    if (line->operands.list.count == 2 && !before.list.count && !after.list.count) {
        *ARRAY_PUSH(&before.list) = line->operands.list.items[0];
        *ARRAY_PUSH(&after.list) = line->operands.list.items[1];
    } else if (line->operands.list.count || !before.list.count || !after.list.count) {
        return usage_error(line, "diff needs two traces, or --before and --after");
    }
    CLEANUP(output_close) struct output output = {0};
    TRY(output_check_apart(path, &before));
    TRY(output_open_report(path, &after, &output));

    CLEANUP(runs_deinit) struct runs earlier = {0};
    CLEANUP(runs_deinit) struct runs later = {0};
    CLEANUP(comparison_deinit) struct comparison comparison = {0};
    loader.analysis.for_comparing = true;
    TRY(load_runs(&loader, &before, &earlier));
    TRY(load_runs(&loader, &after, &later));
    diff_runs(&earlier, &later, &comparison);
    return write_comparison(&comparison, output_format_for(format, path, COMPARISON_FORMATS),
                            describe_diff, json_write_diff, &output);
}

const struct verb diff_verb = {
    "diff",
    "show what changed between runs",
    "[OPTIONS] BEFORE AFTER\n[OPTIONS] --before TRACE... --after TRACE...",
    "Shows the step before and after, which findings went away and what they were\n"
    "to save; then what changed by cause, call, site and kernel, the largest first.\n"
    "With three or more runs a side, their spread decides what is only noise.",
    "gpugap diff old.gpugap new.gpugap --steady\n"
    "gpugap diff --before old-*.gpugap --after new-*.gpugap",
    STATUS_USAGE,
    run};
