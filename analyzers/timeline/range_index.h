/* Which range a moment lies in, and which ranges are instances of one name. */
#ifndef GPUGAP_ANALYZERS_RANGE_INDEX_H
#define GPUGAP_ANALYZERS_RANGE_INDEX_H

#include "src/base/max_tree.h"
#include "src/trace/trace.h"

struct range_index {
    const struct trace *trace;
    struct names labels;
    /* By a range's name in the trace: "ProfilerStep#101" and "step 7" lose their counters. */
    uint32_t *label_of;
    uint32_t *step_of;       /* by name: the label of a profiler's own steps, or 0 */
    bool *is_library_domain; /* by name: CUB, NCCL and others mark ranges unasked */
    struct max_tree ends[2]; /* the last in each block of ranges: the program's own, libraries' */
    uint32_t *cursors;       /* by thread */
    uint32_t *main_threads;  /* by process */
};

void range_index_init(struct range_index *index, const struct trace *trace);
void range_index_deinit(struct range_index *index);

/* Labels, or 0. They hold from the moment asked for until `until`. */
struct enclosing {
    uint32_t own;     /* the innermost of the program's own ranges */
    uint32_t library; /* the outermost library range inside that */
    int64_t until;
};

/* Where the thread has no range of its own at `time`, it takes its process's main thread's. */
struct enclosing range_index_at(struct range_index *index, uint32_t thread, int64_t time);

static inline const char *range_label(const struct range_index *index, uint32_t label)
{
    return names_get(&index->labels, label);
}

/* Matches each range name once, though there may be millions of ranges. */
struct range_matcher {
    const struct range_index *ranges;
    const char *pattern; /* a name, a label or a glob */
    enum { RANGE_UNTRIED, RANGE_MATCHES, RANGE_DIFFERS } * verdicts;
};

struct range_matcher range_matcher_for(const struct range_index *ranges, const char *pattern);
void range_matcher_deinit(struct range_matcher *matcher);
bool range_matches(struct range_matcher *matcher, const struct range *range);

#endif
