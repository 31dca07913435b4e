#include <stdio.h>

#include "src/cli/record/parent.h"
#include "src/cli/verb.h"

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    struct recorder recorder;
    recorder_init(&recorder);
    struct block_plan plan = {0};
    bool probes = false;
    const struct option options[] = {
        {OPTION_TEXT, "output", &recorder.output, "FILE", "the trace"},
        {OPTION_FLAG, "force", &recorder.force, NULL, "replace FILE if it exists"},
        {OPTION_COUNT, "loaded-at", &plan.loaded_at, "SECONDS", "quote no file that is newer"},
        {OPTION_FLAG, "probe", &probes, NULL, "only print why nothing could be recorded"},
        {0}};
    line->takes_command = true;
    PARSE_OPTIONS(line, options);
    if (probes) {
        OWNED char *obstacle = parent_obstacle();
        fputs(obstacle ? obstacle : "", stdout);
        return NULL;
    }
    if (!line->command || !line->command[0])
        return usage_error(line, "this is started by the Python package; use gpugap.trace()");
    plan.name = line->command[0];
    plan.copies = line->command + 1;
    return recorder_run_parent(&recorder, plan);
}

const struct verb block_verb = {
    "python-block",
    NULL,
    "[OPTIONS] -- NAME [SOURCE COPY]...",
    "Writes the trace of one gpugap.trace() in its parent. It is part of the Python\n"
    "package, and may change with each release.",
    "gpugap python-block --probe",
    STATUS_USAGE,
    run};
