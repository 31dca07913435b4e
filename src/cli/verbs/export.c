#include <stdio_ext.h>

#include "output.h"
#include "reports/folded.h"
#include "reports/perfetto.h"
#include "src/cli/load/load.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"
#include "src/trace/store.h"

enum { AS_SQLITE, AS_PERFETTO, AS_FOLDED };

static struct time_span chosen_time(const struct loader *loader, const struct trace *trace)
{
    return time_span_from(trace->facts.origin, loader_times(loader));
}

static struct error *write_store(const struct loader *loader, struct trace *trace,
                                 const struct output *output)
{
    CLEANUP(store_writer_close) struct store_writer store = {0};
    bool had_work = trace->operations.count;
    trace_clip(trace, chosen_time(loader, trace));
    if (had_work && !trace->operations.count)
        return error_create("no GPU work lies between --from and --to; 'gpugap report' tells how "
                            "long the trace is");
    terminal_progress("writing");
    TRY(store_writer_open(output->temporary, &store));
    return store_writer_commit(&store, trace);
}

/* The gaps are too many to keep, so they are found again as they are written. */
static struct error *write_events(struct loader loader, struct perfetto_file *file,
                                  const struct trace *trace, const struct result *result,
                                  const struct result *job)
{
    struct exporter *exporter =
        perfetto_begin(file, trace, chosen_time(&loader, trace), result, job);
    CLEANUP(result_deinit) struct result unused;
    result_init(&unused);
    loader.analysis.gap_sink = (struct gap_sink){perfetto_put_gap, exporter};
    struct error *error = loader_analyze(&loader, trace, &unused);
    terminal_progress("writing");
    perfetto_finish(exporter);
    return error;
}

static struct error *write_analysis(struct loader *loader, const struct trace *trace, int format,
                                    const struct output *output)
{
    CLEANUP(result_deinit) struct result result;
    result_init(&result);
    loader->analysis.with_all_stacks = format == AS_FOLDED;
    TRY(loader_analyze(loader, trace, &result));
    if (format == AS_PERFETTO) {
        struct perfetto_file file = perfetto_open(output->file);
        TRY(write_events(*loader, &file, trace, &result, &result));
        perfetto_close(&file);
        return NULL;
    }
    folded_write(&result, output->file);
    if (trace->samples.count == 0)
        terminal_say("warning: the trace has no stacks of host code; 'gpugap run' records them");
    return NULL;
}

/* The ranks are read twice, one at a time: first to fit their clocks, and then for their events. */
static struct error *write_ranks(struct loader *loader, const struct words *paths,
                                 const struct sources *sources, const struct output *output)
{
    CLEANUP(result_deinit) struct result job;
    result_init(&job);
    TRY(load_result(loader, paths, &job, NULL));
    CLEANUP(table_deinit) struct firsts firsts = {0};
    struct perfetto_file file = perfetto_open(output->file);
    ARRAY_EACH (source, &sources->all) {
        CLEANUP(trace_deinit) struct trace trace;
        CLEANUP(result_deinit) struct result result;
        CLEANUP(origin_deinit) struct origin origin = {0};
        trace_init(&trace);
        result_init(&result);
        TRY(load_source(loader, source, &firsts, &trace, &result, &origin));
        if (origin.has_saved)
            return error_create("%s: it is a saved report, and this command needs the trace itself",
                                origin.name);
        if (!origin.is_repeat)
            TRY(write_events(*loader, &file, &trace, &result, &job));
    }
    perfetto_close(&file);
    return NULL;
}

static struct error *write_export(struct loader *loader, const struct words *paths, int format,
                                  const struct output *output)
{
    CLEANUP(sources_deinit) struct sources sources = {0};
    if (format == AS_PERFETTO && is_folder(paths->list.items[0]))
        TRY(sources_find(paths, &sources));
    if (sources.all.count > 1)
        return write_ranks(loader, paths, &sources, output);
    CLEANUP(trace_deinit) struct trace trace;
    trace_init(&trace);
    TRY(load_trace(loader, paths->list.items[0], &trace));
    if (!trace.facts.complete)
        terminal_say("warning: the trace is incomplete; 'gpugap report' says why");
    return format == AS_SQLITE ? write_store(loader, &trace, output)
                               : write_analysis(loader, &trace, format, output);
}

static struct error *run(struct command_line *line, int *status)
{
    (void)status;
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    const char *path = NULL;
    int format = -1;
    bool force = false;
    const struct option options[] = {
        {OPTION_CHOICE, "format", &format, "sqlite|perfetto|folded",
         "by default perfetto for .json, folded for .folded, else sqlite"},
        {OPTION_TEXT, "output", &path, "FILE", "the new file"},
        {OPTION_FLAG, "force", &force, NULL, "replace FILE if it exists"},
        LOADER_OPTIONS(&loader),
        {0}};
    PARSE_OPTIONS(line, options);
    options_command_as_operands(line);
    if (line->operands.list.count != 1 || !path)
        return usage_error(line, "export needs one trace, and -o FILE");
    format = output_format_for(format, path, "sqlite|json|folded");
    struct window_options others = loader.analysis.window;
    others.from = others.to = -1;
    if (format == AS_SQLITE && window_options_given(&others))
        return error_create("an SQLite export can be cut only by --from and --to; give the other "
                            "window options to 'gpugap report'");
    loader.analysis.gap_count = 0;
    loader.analysis.without_findings = true;
    CLEANUP(output_close) struct output output = {0};
    TRY(output_check_apart(path, &line->operands));
    TRY(output_open(path, force, &output));
    if (format == AS_SQLITE && !output.temporary)
        return error_create(
            "a database cannot be written to a pipe or a device; give -o a file's name");

    __fsetlocking(output.file, FSETLOCKING_BYCALLER);
    TRY(write_export(&loader, &line->operands, format, &output));
    return output_commit(&output);
}

const struct verb export_verb = {
    "export",
    "convert a trace for SQL queries, for Perfetto or for flame graphs",
    "[OPTIONS] TRACE -o FILE",
    "Converts any trace that gpugap reads. The SQLite store gives the same report, and\n"
    "has views for queries. The Perfetto file has a track of explained gaps, for the\n"
    "window chosen, and an arrow from each launch to its work. It takes a folder of\n"
    "ranks too, and puts them on one clock. Folded stacks say where the host was while\n"
    "the GPU waited, in nanoseconds, for flame-graph tools. With --from and --to, a\n"
    "file holds only that time.",
    "gpugap export profile.nsys-rep --format sqlite -o app.gpugap\n"
    "gpugap export app.gpugap --format perfetto --from 10s --to 12s -o app.json\n"
    "gpugap export app.gpugap --format folded -o app.folded",
    STATUS_USAGE,
    run};
