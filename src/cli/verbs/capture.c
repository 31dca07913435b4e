#include "pending_report.h"
#include "src/cli/record/capturing.h"
#include "src/cli/verb.h"

#define USUAL_DURATION (10 * SECOND)

static struct error *read_pids(const struct command_line *line, struct pids *pids)
{
    if (line->command && line->command[0])
        return usage_error(line, "capture runs no command; start that with 'gpugap record "
                                 "--paused -- COMMAND'");
    ARRAY_EACH (word, &line->operands.list) {
        char *rest;
        int64_t pid = strtoll(*word, &rest, 10);
        if (*rest || pid <= 0 || pid > INT32_MAX)
            return error_create("'%s' is no pid; give that of the paused job, as in 'gpugap "
                                "capture 4242 --duration 10s'",
                                *word);
        *ARRAY_PUSH(&pids->list) = pid;
    }
    return NULL;
}

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(pending_report_deinit) struct pending_report report;
    pending_report_init(&report);
    struct capturer capturer = {.duration = -1, .max_size = -1, .last = -1};
    const struct option options[] = {
        {OPTION_TIME, "duration", &capturer.duration, "TIME", "record for this long (default 10s)"},
        {OPTION_TIME, "last", &capturer.last, "TIME",
         "of a watched job, take this much of the past instead"},
        {OPTION_BYTES, "max-size", &capturer.max_size, "SIZE", "stop earlier, at about this much"},
        {OPTION_TEXT, "output", &capturer.output, "FILE",
         "the trace; %p is the pid, %h the host, %q{VAR} a variable"},
        {OPTION_FLAG, "force", &capturer.force, NULL, "replace FILE if it exists"},
        PENDING_REPORT_OPTIONS(&report),
        LOADER_OPTIONS(&report.loader),
        {0}};
    PARSE_OPTIONS(line, options);
    if (capturer.last == 0 || (capturer.last > 0 && capturer.duration >= 0))
        return usage_error(line, "give --last more than 0, and leave out --duration");
    capturer.duration = capturer.duration < 0 ? USUAL_DURATION : capturer.duration;
    capturer.keep_arguments = report.loader.keep_arguments;
    struct error *error = read_pids(line, &capturer.pids);
    error = error ? error : pending_report_open(&report, capturer.output, &capturer.on_trace);
    error = error ? error : capturer_run(&capturer);
    array_deinit(&capturer.pids.list);
    return error;
}

const struct verb capture_verb = {
    "capture",
    "take a stretch of a paused or watched job, then report on it",
    "[OPTIONS] [PID...]",
    "Wakes a job that 'gpugap record --paused' started, records all its processes on\n"
    "this host into PROGRAM.gpugap, and reports why the GPU was idle. The job goes on,\n"
    "and can be captured again. PID is any of its processes, or a launcher above\n"
    "several jobs; with just one job it can be left out. Ctrl-C ends the capture early.\n"
    "Of a job under 'gpugap watch', --last takes what has just happened.",
    "gpugap capture\n"
    "gpugap capture --last 30s\n"
    "gpugap capture 4242 --duration 30s --report slow.html\n"
    "gpugap capture -o late.gpugap && gpugap diff early.gpugap late.gpugap",
    STATUS_USAGE,
    run};
