/* A place in a program's code, and how reports write it. */
#ifndef GPUGAP_RESULT_PLACE_H
#define GPUGAP_RESULT_PLACE_H

#include "src/base/names.h"
#include "src/base/text.h"

struct source_line {
    const char *file;
    int64_t line;
    const char *function;
};

/* By file and number. Two lines that are not known match. */
static inline bool source_lines_match(struct source_line a, struct source_line b)
{
    return a.line == b.line && strcmp(a.file, b.file) == 0;
}

struct place {
    const char *file;
    int64_t line;
    const char *function, *module, *via, *range;
    const char *package;    /* "" for the user's own code */
    struct source_line own; /* the innermost frame of that; all empty if none is known */
};

/* What stands for the function where time lies in PyTorch's loader, under another library. */
#define LOADER_NAME "DataLoader"

extern const struct place nowhere;
int place_compare(const struct place *a, const struct place *b);

/* What may stand between a range's name and its counter. */
#define COUNTER_MARKS " #_-:="

/*
 * The length of a range's name without what PyTorch's emit_nvtx() adds to operators and
 * annotations alike: "aten::mul, seq = 7, op_id = 91, sizes = [[4], [4]]".
 */
size_t range_name_length(const char *name);

/* That much of it: the name itself, or else a copy in `names`. */
const char *range_name_keep(struct names *names, const char *name);

/* A line of the user's own. */
struct place place_at(struct source_line line);

/* The line to edit: the user's own, or else the place's. */
struct source_line place_line(const struct place *place);

/* That line, unless it is a library's. */
struct source_line place_own_line(const struct place *place);

/*
 * Adds 'solver.cu:41 via thrust::sort, in "sort"', or as much of that as is known. In a library:
 * 'train.py:20 > torchmetrics metric.py:315 via aten::item'.
 */
void place_describe(struct text *out, const struct place *place);

/* Likewise after a call's name, with " at " if that reads well. */
void place_append(struct text *out, const struct place *place);

/* Likewise with functions: 'train.py:20 step > torchmetrics metric.py:315 forward'. */
void place_describe_code(struct text *out, const struct place *place);

/* Adds 'train.py:20 step', or as much of that as is known. */
void source_line_describe(struct text *out, struct source_line line);

#endif
