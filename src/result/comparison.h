/* Two sides set beside each other: before and after a change, or two tools on one program. */
#ifndef GPUGAP_RESULT_COMPARISON_H
#define GPUGAP_RESULT_COMPARISON_H

#include "verdict.h"

enum section {
    SECTION_TOTALS,
    SECTION_CAUSES,
    SECTION_CALLS,
    SECTION_SITES,
    SECTION_HOST,
    SECTION_KERNELS,
    SECTION_TRANSFERS,
    SECTION_COUNT
};

/* "totals", "causes" and so on. */
extern const char *const section_names[SECTION_COUNT];

struct compared {
    enum section section;
    const char *name;
    bool counted;
    double count[2];
    int64_t time[2], bytes[2];
    bool within_noise;        /* diff */
    bool too_few_runs;        /* likewise: more runs might show that it is not */
    bool must_match, differs; /* crosscheck */
};

enum fate { FATE_GONE, FATE_STAYS, FATE_NEW, FATE_COUNT };
extern const char *const fate_names[FATE_COUNT];

/* A finding of the steps, as it was before; or if it is new, after. Its range is for one step. */
struct compared_finding {
    enum fate fate;
    const char *fix, *title, *place;
    int64_t low, high;
};

/* One step, as reports' headlines tell it. Both times are 0 unless every run has steps. */
struct compared_step {
    int64_t time[2];
    bool is_untraced, within_noise;
};

/* All zeros is empty. Strings belong to `names`. */
struct comparison {
    struct names names;
    bool too_few_runs; /* a total changed by more than identical runs usually do */
    const char *sides[2];
    size_t runs[2];
    bool per_iteration;
    struct compared_step step; /* diff, as are the findings */
    ARRAY(struct compared_finding) findings;
    enum outcome outcome;            /* crosscheck */
    ARRAY(struct compared) rows;     /* by section, the largest change first */
    ARRAY(const char *) differences; /* crosscheck: each one that fails it, in words */
    ARRAY(const char *) notes;
};

void comparison_deinit(struct comparison *comparison);

#endif
