#include "reporting.h"
#include "src/cli/record/recording.h"
#include "src/cli/verb.h"

struct pending_report {
    struct loader loader;
    struct output output;
    const char *path;
    int format;
};

static struct error *report_on(const char *path, bool has_work, void *context)
{
    struct pending_report *report = context;
    /* The one line that says why nothing was recorded is report enough for a terminal. */
    if (!has_work && !report->path && report->format == REPORT_TEXT)
        return NULL;
    return write_report(&report->loader, &(struct words){.list.raw = {&path, 1, 1}}, report->format,
                        &report->output);
}

static void pending_report_deinit(struct pending_report *report)
{
    loader_deinit(&report->loader);
    output_close(&report->output);
}

static struct error *run(struct command_line *line, int *status)
{
    CLEANUP(pending_report_deinit) struct pending_report report = {.format = -1};
    struct recorder recorder;
    recorder_init(&recorder);
    loader_init(&report.loader);
    const struct option options[] = {
        {OPTION_TEXT, "report", &report.path, "FILE", "write the report here and not to stdout"},
        {OPTION_CHOICE, "format", &report.format, REPORT_FORMATS,
         "by default text, or what the report's suffix says"},
        RECORDER_OPTIONS(&recorder),
        LOADER_OPTIONS(&report.loader),
        {0}};
    line->takes_command = true;
    PARSE_OPTIONS(line, options);
    if (!line->command || !line->command[0])
        return usage_error(line, "run needs a command, as in 'gpugap run -- ./app'");
    if (report.path && recorder.output && strcmp(report.path, recorder.output) == 0)
        return error_create("--report and -o name the same file; -o is for the trace");
    report.format = output_format_for(report.format, report.path, REPORT_FORMATS);
    TRY(output_open_report(report.path, &line->operands, &report.output));
    recorder.on_trace = report_on;
    recorder.context = &report;
    return recorder_run(&recorder, line->command, status);
}

const struct verb run_verb = {
    "run",
    "record a program, then report on it",
    "[OPTIONS] -- COMMAND...",
    "Runs COMMAND unchanged, records it and its children into PROGRAM.gpugap, and\n"
    "reports why the GPU was idle. Ctrl-C still gives the trace. The exit status is\n"
    "COMMAND's, or 125 to 127 if gpugap itself fails.",
    "gpugap run -- ./app --size 1000\n"
    "gpugap run --steady -- python train.py\n"
    "gpugap run --report report.html -- ./app",
    STATUS_OWN_FAILURE,
    run};
