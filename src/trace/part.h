/* A part of a trace, by time. */
#ifndef GPUGAP_TRACE_PART_H
#define GPUGAP_TRACE_PART_H

#include "trace.h"

/* Both ends are included. */
struct time_span {
    int64_t start, end;
};

#define ALL_TIME ((struct time_span){INT64_MIN, INT64_MAX})

static inline bool time_span_is_all(struct time_span span)
{
    return span.start == INT64_MIN && span.end == INT64_MAX;
}

static inline bool time_span_touches(struct time_span span, int64_t start, int64_t end)
{
    return end >= span.start && start <= span.end;
}

/* The span that counts from `origin`, on the trace's own clock. */
struct time_span time_span_from(int64_t origin, struct time_span span);

/* In a finished trace: whether enough lies before the span, or after it, to judge all of it. */
bool part_has_lead(const struct trace *trace, struct time_span span);
bool part_has_tail(const struct trace *trace, struct time_span span);

/*
 * Drops the events of a finished trace that lie outside the span, and finishes it again. A launch
 * and its work stay or go together.
 */
void trace_clip(struct trace *trace, struct time_span span);

#endif
