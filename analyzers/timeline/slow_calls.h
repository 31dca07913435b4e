/* The slow calls of each process that has several threads, to ask which one covers a stretch. */
#ifndef GPUGAP_ANALYZERS_SLOW_CALLS_H
#define GPUGAP_ANALYZERS_SLOW_CALLS_H

#include "process_facts.h"

struct slow_calls {
    const struct trace *trace;
    struct call_tree *trees; /* by process */
};

/* Calls shorter than `shortest` are left out. */
void slow_calls_init(struct slow_calls *slow, const struct trace *trace,
                     const struct process_facts *facts, int64_t shortest);
void slow_calls_deinit(struct slow_calls *slow);

/*
 * Of the calls on the process's other threads, the one that covers most of the stretch, if that is
 * `least` or more; else NONE. Ties go to the lower correlation id.
 */
uint32_t slow_calls_covering(const struct slow_calls *slow, uint32_t thread, int64_t start,
                             int64_t end, int64_t least);

#endif
