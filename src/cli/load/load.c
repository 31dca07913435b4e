#include "load.h"

#include "analyzers/advice/findings.h"
#include "collectors/import/import.h"
#include "reports/html.h"
#include "src/base/command.h"
#include "src/cli/terminal.h"
#include "src/result/saved.h"

void loader_init(struct loader *loader)
{
    struct window_options *window = &loader->analysis.window;
    *loader = (struct loader){
        .analysis = ANALYSIS_DEFAULTS,
        .options = {
            {OPTION_TEXT, "range", &window->range, "NAME",
             "only inside this NVTX range or annotation; a glob will do"},
            {OPTION_FLAG, "steady", &window->steady, NULL,
             "only the longest loop, without start-up"},
            {OPTION_TEXT, "step", &window->step, "WHAT",
             "the range, kernel or FILE:LINE that marks each step"},
            {OPTION_TIME, "from", &window->from, "TIME",
             "from this long after the trace's start, such as 1.5s"},
            {OPTION_TIME, "to", &window->to, "TIME", "until this long after the trace's start"},
            {OPTION_COUNT, "device", &window->device, "N", "only this GPU"},
            {OPTION_TIME, "ignore-gaps-over", &window->ignore_gaps_over, "TIME",
             "leave out longer gaps, as when a server awaits requests"},
            {OPTION_EACH, "comm", &loader->communication, "GLOB",
             "kernels that communicate, beside the known ones; may be repeated"},
            {OPTION_TEXT, "nsys", &loader->nsys, "PATH",
             "the nsys to use, if not the one that is found"},
            KEEP_ARGUMENTS_OPTION(&loader->keep_arguments),
        }};
}

void loader_deinit(struct loader *loader)
{
    words_deinit(&loader->communication);
}

struct time_span loader_times(const struct loader *loader)
{
    const struct window_options *window = &loader->analysis.window;
    return (struct time_span){window->from >= 0 ? window->from : INT64_MIN,
                              window->to >= 0 ? window->to : INT64_MAX};
}

/* With `saved` NULL, a saved report is an error. `*is_saved` says which of the two was filled. */
static struct error *read_file(const struct loader *loader, const char *path, struct trace *trace,
                               struct result *saved, bool *is_saved)
{
    terminal_progress("reading");
    *is_saved = false;
    if (is_folder(path))
        return import_spool_folder(path, trace);
    CLEANUP(input_close) struct input input;
    TRY(input_open(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &input));
    *is_saved = saved_report_recognises(&input);
    if (!*is_saved)
        return import_input(&input, path,
                            (struct import_options){loader->nsys, loader_times(loader)}, trace);
    if (!saved)
        return error_create("it is a saved report, and this command needs the trace itself");
    TRY(saved_report_read(&input, saved));
    title_findings(saved);
    return NULL;
}

static void drop_saved_arguments(struct result *saved)
{
    OWNED char *names = command_without_arguments(saved->trace.command);
    saved->trace.command = names_keep(&saved->names, names);
    ARRAY_EACH (device, &saved->devices)
        if (command_may_be_title(device->program))
            device->program = "";
}

/* What is made from a file may be shared, so arguments stay only if they were ever asked for. */
static struct error *load_file(const struct loader *loader, const char *path, struct trace *trace,
                               struct result *saved, bool *is_saved)
{
    TRY(read_file(loader, path, trace, saved, is_saved));
    if (saved && *is_saved) {
        if (!(saved->trace.keeps_arguments |= loader->keep_arguments))
            drop_saved_arguments(saved);
        return NULL;
    }
    trace->facts.features |= loader->keep_arguments ? TRACE_KEEPS_ARGUMENTS : 0;
    if (!(trace->facts.features & TRACE_KEEPS_ARGUMENTS))
        trace_drop_arguments(trace);
    return NULL;
}

static struct error *load_events(const struct loader *loader, const char *path, struct trace *trace)
{
    bool is_saved;
    return error_prefix(load_file(loader, path, trace, NULL, &is_saved), "%s", path);
}

struct error *load_trace(const struct loader *loader, const char *path, struct trace *trace)
{
    CLEANUP(sources_deinit) struct sources sources = {0};
    TRY(sources_find(&(struct words){.list.raw = {(void *)&path, 1, 1}}, &sources));
    const char *first = sources.all.items[0].paths.items[0];
    TRY(load_events(loader, first, trace));
    CLEANUP(table_deinit) struct firsts firsts = {0};
    is_repeat(&firsts, trace_identity(trace), first);
    ARRAY_EACH (source, &sources.all)
        ARRAY_EACH (other, &source->paths) {
            if (*other == first)
                continue;
            CLEANUP(trace_deinit) struct trace again;
            trace_init(&again);
            TRY(load_events(loader, *other, &again));
            if (!is_repeat(&firsts, trace_identity(&again), *other))
                return error_create(
                    "%s: it is a folder of several traces, and this command takes one", path);
        }
    return NULL;
}

struct error *loader_analyze(const struct loader *loader, const struct trace *trace,
                             struct result *result)
{
    struct analysis_options options = loader->analysis;
    options.communication =
        (struct globs){loader->communication.list.items, loader->communication.list.count};
    if (options.window.to >= 0 && options.window.from >= options.window.to)
        return error_create("--from must come before --to");
    if (loader->for_page) {
        size_t devices = 1;
        for (size_t i = 1; i < trace->operations.count; i++)
            devices += operation_stream(trace, &trace->operations.items[i])->device !=
                       operation_stream(trace, &trace->operations.items[i - 1])->device;
        options.gap_count = HTML_GAPS / devices + 1;
        options.slice_count = HTML_SLICES / devices + 1;
    }
    terminal_progress("analysing");
    return analyze(trace, &options, result);
}

/* A saved report cannot be cut again, so the options must ask for the window that it has. */
static struct error *check_saved_window(const struct loader *loader, const struct result *saved)
{
    const struct window_options *window = &loader->analysis.window;
    if (loader->communication.list.count)
        return error_create("it is a saved report, and --comm needs the trace itself");
    struct window_options cutting = *window;
    cutting.device = -1;
    bool fits = !window_options_given(&cutting) || window_is_as_asked(&saved->trace, window);
    ARRAY_EACH (device, &saved->devices)
        fits = fits && (window->device < 0 || device->id == window->device);
    return fits ? NULL
                : error_create("this report was saved with the window '%s', which cannot be "
                               "changed; save it again from the trace with these window options",
                               saved->trace.window);
}

/* Whether it is new among `firsts`. */
static bool admit(struct firsts *firsts, const struct trace *trace, const char *path,
                  struct origin *origin)
{
    struct identity identity = trace_identity(trace);
    if (is_repeat(firsts, identity, path))
        return false;
    *ARRAY_PUSH(&origin->traces) = identity;
    return true;
}

/* A window counts from the earliest one's origin, so each is read whole. */
static struct error *load_joined(const struct loader *loader, const struct source *source,
                                 struct firsts *firsts, struct trace *trace, struct origin *origin)
{
    struct loader whole = *loader;
    whole.analysis.window.from = whole.analysis.window.to = -1;
    ARRAY_EACH (path, &source->paths) {
        CLEANUP(trace_deinit) struct trace part;
        trace_init(&part);
        TRY(load_events(&whole, *path, &part));
        if (admit(firsts, &part, *path, origin))
            trace_merge(trace, &part);
    }
    trace_finish(trace);
    return NULL;
}

struct error *load_source(const struct loader *loader, const struct source *source,
                          struct firsts *firsts, struct trace *trace, struct result *result,
                          struct origin *origin)
{
    const char *path = origin->name = source->paths.items[0];
    if (source->paths.count > 1) {
        TRY(load_joined(loader, source, firsts, trace, origin));
    } else {
        TRY(error_prefix(load_file(loader, path, trace, result, &origin->has_saved), "%s", path));
        if (!origin->has_saved)
            admit(firsts, trace, path, origin);
    }
    origin->is_repeat = !origin->has_saved && !origin->traces.count;
    if (origin->is_repeat)
        return NULL;
    TRY(error_prefix(origin->has_saved ? check_saved_window(loader, result)
                                       : loader_analyze(loader, trace, result),
                     "%s", path));
    origin_add_devices(origin, result);
    return NULL;
}
