/* Choosing the time that a device is judged on. */
#ifndef GPUGAP_ANALYZERS_WINDOW_H
#define GPUGAP_ANALYZERS_WINDOW_H

#include "src/result/result.h"
#include "timeline.h"

/* A number that was not given is -1. `from` and `to` count from the trace's origin. */
struct window_options {
    const char *range, *step;
    bool steady;
    int64_t from, to, device, ignore_gaps_over;
    const struct intervals *holes; /* the time between a trace's captures, or NULL */
};

#define WINDOW_DEFAULTS                                            \
    {                                                              \
        .from = -1, .to = -1, .device = -1, .ignore_gaps_over = -1 \
    }

bool window_options_given(const struct window_options *options);

/* Fails, listing the ranges there are, if none has the name. */
MUST_CHECK struct error *window_check_range(const struct range_index *ranges, const char *name);

/* Sets the timeline's window by all options but `steady` and `step`, which iterations_find takes.
 */
void window_choose(struct timeline *timeline, const struct window_options *options);

/* How far the window may be widened: into time that was recorded, and that nobody has left out. */
struct interval window_room(const struct timeline *timeline, const struct window_options *options);

/* Its strings belong to `names`. */
struct window_choice window_choice_of(const struct trace *trace,
                                      const struct window_options *options, struct names *names);

/* Adds "range measure" or the like. */
void window_describe(struct text *out, const struct trace *trace,
                     const struct window_options *options);

/* Whether the options ask for a saved report's window: by their values, or else by their words. */
bool window_is_as_asked(const struct trace_summary *saved, const struct window_options *options);

#endif
