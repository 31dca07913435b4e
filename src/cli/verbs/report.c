#include "reporting.h"
#include "src/cli/verb.h"

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    const char *path = NULL;
    int format = -1;
    const struct option options[] = {
        OUTPUT_OPTIONS(&format, REPORT_FORMATS, &path),
        ALL_OPTION(&loader),
        {OPTION_FLAG, "explain", &loader.analysis.explains, NULL,
         "also say which loops and fixes were considered, and why each was taken or not"},
        LOADER_OPTIONS(&loader),
        {0}};
    PARSE_OPTIONS(line, options);
    options_command_as_operands(line);
    if (line->operands.list.count == 0)
        return usage_error(line, "report needs a trace");
    CLEANUP(output_close) struct output output;
    TRY(output_open_report(path, &line->operands, &output));
    return write_report(&loader, &line->operands, output_format_for(format, path, REPORT_FORMATS),
                        &output);
}

const struct verb report_verb = {
    "report",
    "explain a trace from gpugap, nsys, PyTorch, JAX or nvprof",
    "[OPTIONS] TRACE...",
    "Says why the GPU was idle and what to fix. A TRACE is a gpugap trace or spool,\n"
    "an nsys report or SQLite export, a PyTorch, JAX or TensorFlow profile, an nvprof\n"
    "database, a saved JSON report, or a folder of those. Several are taken as ranks\n"
    "of a job.",
    "gpugap report app.gpugap --steady\n"
    "gpugap report profile.nsys-rep --range 'ProfilerStep*'\n"
    "gpugap report trace.json.gz -o report.html\n"
    "gpugap report ranks/",
    STATUS_USAGE,
    run};
