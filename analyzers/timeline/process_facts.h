/* What holds for a whole trace or process, whichever device is being analysed. */
#ifndef GPUGAP_ANALYZERS_PROCESS_FACTS_H
#define GPUGAP_ANALYZERS_PROCESS_FACTS_H

#include "intervals.h"
#include "vendor.h"

/* Creating a context takes 70 ms and more, and so may a library's first use. */
#define LEAST_CONTEXT_TIME (20 * MILLISECOND)

struct call_list {
    ARRAY(uint32_t) calls;
};

struct process_facts {
    size_t process_count;
    struct call_list *by_time; /* by process: its calls in order of time */
    size_t *calling_threads;   /* by process: how many make calls */
    struct interval called;    /* from the first call's start to the last one's end */
    bool *is_communication;    /* by operation type */
    bool *is_slow_api;         /* by api: slow on average, and not only once */
    uint32_t *stalls;          /* by api: its calls that take as long as making a context */
    bool has_pool;             /* an allocation is known to come from one */
    bool pool_releases;        /* a memory pool may hand its memory back at each sync */
};

void process_facts_init(struct process_facts *facts, const struct trace *trace,
                        struct globs communication);
void process_facts_deinit(struct process_facts *facts);

/* Orders calls by start, whatever their threads. */
int compare_call_times(const struct trace *trace, uint32_t a, uint32_t b);
void call_list_sort(struct call_list *list, const struct trace *trace);

#endif
