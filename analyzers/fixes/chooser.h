/* What the files that choose one device's fixes share. */
#ifndef GPUGAP_ANALYZERS_CHOOSER_H
#define GPUGAP_ANALYZERS_CHOOSER_H

#include "fix.h"

enum { WHOLE_WINDOW, ITERATIONS, MOST_SCOPES };

struct chooser {
    const struct model *model;
    const struct plan *plan;
    struct device_result *device;
    struct scope scopes[MOST_SCOPES];
    struct scope rest; /* in the window's place, for a fix that is tried on the iterations */
    size_t scope_count;
    struct trial *trials[MOST_SCOPES]; /* by fix */
    bool is_doubtful[MOST_SCOPES];     /* for reasons outside the replay */
    int64_t tracing[MOST_SCOPES];      /* what recording added */
    /* Most often the fixes that were tried are the findings, which spares their total a pass. */
    struct variant all_tried, all_tried_untraced;
};

struct variants {
    ARRAY(struct variant) all;
};

static inline change_set *changes_in(struct variant *variant, const struct scope *scope)
{
    return scope->parts == PART_STEPS  ? &variant->in_iterations
           : scope->parts == PART_REST ? &variant->in_rest
                                       : &variant->in_window;
}

/* untraced.c, for a trace with prices: sets the scope's `tracing`, and its trials' `untraced`. */
void untrace_trials(struct chooser *chooser, size_t scope);

/* untraced.c: gives the device and its iterations their estimates of tracing. */
void report_tracing(const struct chooser *chooser);

/* untraced.c: how far an untraced figure may be off, given what it is as traced. */
int64_t untraced_uncertainty(int64_t traced, int64_t untraced);

/* total.c: gives the device and its iterations what their findings save together. */
void report_totals(const struct chooser *chooser);

#endif
