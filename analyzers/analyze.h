/* The whole analysis: from a finished trace to a result. It does no I/O. */
#ifndef GPUGAP_ANALYZERS_ANALYZE_H
#define GPUGAP_ANALYZERS_ANALYZE_H

#include "analyzers/attribution/gap_list.h"
#include "analyzers/attribution/work.h"
#include "analyzers/steps/iterations.h"
#include "src/result/result.h"

struct analysis_options {
    struct window_options window;
    step_finder *step_finder; /* or NULL */
    size_t gap_count;         /* how many of each device's longest gaps to explain */
    int64_t shortest_gap;     /* of those */
    struct gap_sink gap_sink; /* if it is set, it gets every gap, and the result little else */
    size_t slice_count;       /* how many slices of each device's window to sum the causes in */
    enum kernel_names kernel_names;
    struct globs communication; /* kernels that do, beside the known ones */
    bool without_findings, explains;
    bool for_comparing;   /* keeps every site and stack, and where they lie in the loops */
    bool with_all_stacks; /* of host time, which a saved report has no room for */
};

#define ANALYSIS_DEFAULTS                          \
    {                                              \
        .window = WINDOW_DEFAULTS, .gap_count = 10 \
    }

/* Into a new result. Fails only if the options ask for something that the trace lacks. */
MUST_CHECK struct error *analyze(const struct trace *trace, const struct analysis_options *options,
                                 struct result *result);

#endif
