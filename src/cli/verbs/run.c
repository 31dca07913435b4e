#include <unistd.h>

#include "measuring.h"
#include "pending_report.h"
#include "src/cli/record/recording.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"

struct second_run {
    struct pending_report *report;
    char *const *command;
    off_t input_start; /* where the first run began to read, if its input is a file */
    struct trace_handler then;
    bool was_stopped;
};

static struct error *measure_first(const char *path, bool has_device, void *context)
{
    const struct second_run *second = context;
    if (has_device) {
        lseek(STDIN_FILENO, second->input_start, SEEK_SET);
        struct error *error = second->was_stopped
                                  ? error_create("the first run was told to end")
                                  : measure(&second->report->loader, path, second->command);
        if (error)
            terminal_say("the steps were not timed without tracing: %s", error->message);
        error_destroy(error);
    }
    return second->then.call(path, has_device, second->then.context);
}

static struct error *run(struct command_line *line, int *status)
{
    CLEANUP(pending_report_deinit) struct pending_report report;
    struct recorder recorder;
    pending_report_init(&report);
    recorder_init(&recorder);
    bool measures = false;
    const struct option options[] = {
        PENDING_REPORT_OPTIONS(&report),
        {OPTION_FLAG, "measure", &measures, NULL,
         "run COMMAND a second time, with no tracing, to time its steps"},
        RECORDER_OPTIONS(&recorder),
        LOADER_OPTIONS(&report.loader),
        {0}};
    line->takes_command = true;
    PARSE_OPTIONS(line, options);
    if (!line->command || !line->command[0])
        return usage_error(line, "run needs a command, as in 'gpugap run -- ./app'");
    if (measures)
        TRY(measuring_check(&recorder));
    TRY(pending_report_open(&report, recorder.output, &recorder.on_trace));
    struct second_run second = {&report, line->command, lseek(STDIN_FILENO, 0, SEEK_CUR),
                                recorder.on_trace};
    if (measures)
        recorder.on_trace =
            (struct trace_handler){measure_first, &second, .was_stopped = &second.was_stopped};
    recorder.keep_arguments = report.loader.keep_arguments;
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
    "gpugap run --measure -- ./app\n"
    "gpugap run --report report.html -- ./app",
    STATUS_OWN_FAILURE,
    run};
