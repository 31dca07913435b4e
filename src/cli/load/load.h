/* From the paths that the user gave to traces and results. */
#ifndef GPUGAP_CLI_LOAD_H
#define GPUGAP_CLI_LOAD_H

#include "analyzers/analyze.h"
#include "analyzers/compare/runs.h"
#include "repeats.h"
#include "sources.h"
#include "src/trace/part.h"

/*
 * The options of every verb that analyses a trace. It points into itself, so it must not be moved.
 */
struct loader {
    struct analysis_options analysis;
    const char *nsys;
    struct words communication;
    bool keep_arguments, shows_all;
    bool for_page; /* keeps as many gaps and slices as the HTML page shows */
    struct option options[12];
};

void loader_init(struct loader *loader);
void loader_deinit(struct loader *loader);
#define KEEP_ARGUMENTS_OPTION(flag)                                \
    {                                                              \
        OPTION_FLAG, "keep-arguments", flag, NULL,                 \
            "keep the command's arguments, which may hold secrets" \
    }
#define LOADER_OPTIONS(loader)                           \
    {                                                    \
        OPTION_MORE, NULL, (loader)->options, NULL, NULL \
    }

/* What --from and --to ask for, from a trace's origin. */
struct time_span loader_times(const struct loader *loader);

/* Into a new trace, from a file or a folder of spools. */
MUST_CHECK struct error *load_trace(const struct loader *loader, const char *path,
                                    struct trace *trace);

MUST_CHECK struct error *loader_analyze(const struct loader *loader, const struct trace *trace,
                                        struct result *result);

/* Into a new trace, result and origin. The result stays empty if `firsts` has all its traces. */
MUST_CHECK struct error *load_source(const struct loader *loader, const struct source *source,
                                     struct firsts *firsts, struct trace *trace,
                                     struct result *result, struct origin *origin);

/*
 * Into a new result, from traces, saved reports and folders of either. If they come to one trace
 * and `kept` is not NULL, that new trace receives it.
 */
MUST_CHECK struct error *load_result(const struct loader *loader, const struct words *paths,
                                     struct result *result, struct trace *kept);

/* Each path is one run, unless another of them holds all that it does. */
MUST_CHECK struct error *load_runs(const struct loader *loader, const struct words *paths,
                                   struct runs *runs);

#endif
