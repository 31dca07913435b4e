/* A profiler may write several files for one process. Together they are one trace, with holes. */
#ifndef GPUGAP_CLI_CAPTURES_H
#define GPUGAP_CLI_CAPTURES_H

#include "analyzers/timeline/intervals.h"
#include "src/trace/trace.h"

/* Who wrote a file, and when its GPU work ran. */
struct capture {
    bool may_have_others;
    int64_t pid, rank, device;
    uint64_t host; /* its name's hash */
    struct interval work;
    size_t series; /* the first capture that belongs with it */
};

struct capture capture_of(const struct trace *trace);

/* Sets each one's `series`. */
void captures_group(struct capture *captures, size_t count);

/* Adds the time between the captures of a series. */
void captures_find_holes(const struct capture *captures, size_t count, size_t series,
                         struct intervals *holes);

#endif
