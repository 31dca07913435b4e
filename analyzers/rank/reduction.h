/* Reduces one device's trace to a rank's log, while its gaps are being explained. */
#ifndef GPUGAP_ANALYZERS_REDUCTION_H
#define GPUGAP_ANALYZERS_REDUCTION_H

#include "analyzers/advice/findings.h"
#include "analyzers/fixes/fix_costs.h"
#include "curves.h"

struct reduction {
    bool is_wanted; /* the device may be one of a job's */
    const struct model *model;
    struct rank_log log;
    struct cuts cuts;
    struct intervals host_waits; /* in the trace's times */
    struct growing_curve queued, *by_fix;
    int64_t *costs; /* by fix: what it had been charged before the last gap */
};

/* `owner` is the process that the device is named after. Its strings go to `names`. */
void reduction_init(struct reduction *reduction, const struct model *model,
                    const struct attribution *attribution, const struct process *owner,
                    struct names *names);
void reduction_deinit(struct reduction *reduction);

/* After `fix_costs` has had the gap. */
void reduction_add_gap(struct reduction *reduction, const struct gap *gap,
                       const struct fix_costs *fix_costs);

/* Gives the result the log of its last device, whose findings start at `first`. Empties `minor`. */
void reduction_finish(struct reduction *reduction, size_t first, struct finding_list *minor,
                      struct result *result);

#endif
