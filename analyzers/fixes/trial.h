/*
 * One fix, tried on the steps alone, so that start-up cannot inflate it, or on the window; and
 * the questions that several fixes ask of that.
 */
#ifndef GPUGAP_ANALYZERS_TRIAL_H
#define GPUGAP_ANALYZERS_TRIAL_H

#include "analyzers/replay/replay.h"
#include "fix_costs.h"
#include "proposal.h"

/* A smaller saving is lost in the noise between two runs. */
enum { LEAST_PERCENT = 2 };
/* A cost that does not recur must be this large. We judge that less is ordinary start-up. */
enum { LARGE_PERCENT = 10 };

/* What comes twice may come again. */
enum { FEWEST_REPEATS = 2 };

/* The time that a fix is tried on. */
struct scope {
    enum part parts; /* where it is made */
    bool is_loop;    /* it holds nothing of note beside the longest loop, if there is one */
    struct span span;
};

/* Constant once it is made. */
struct trial {
    const struct fix *fix;
    const struct model *model;
    const struct fix_costs *fix_costs;
    const struct scope *scope;
    size_t change;
    const struct proposal *proposal;
    struct charges charges;
    int64_t count;   /* of the calls or stretches that it edits */
    int64_t repeats; /* from proposal_count */
    struct fix_cost cost;
    uint32_t loop; /* the phase in which it recurs, or NONE */
    bool recurs;
};

void trial_init(struct trial *trial, const struct proposal *proposal,
                const struct fix_costs *fix_costs, const struct scope *scope);
void trial_deinit(struct trial *trial);

bool is_worthwhile(int64_t time, const struct scope *scope);

/* Over half, so that whatever a finding says of the part is true of most of the whole. */
static inline bool is_most_of(int64_t part, int64_t whole)
{
    return part * 2 > whole;
}

/* In at least every other step, so that the nearest whole rate is once a step or more. */
static inline bool is_regular(int64_t count, int64_t steps)
{
    return count * 2 >= steps;
}

/* The steps that its figures are shared among; 0 if it does not recur in the longest loop. */
int64_t trial_steps(const struct trial *trial);

/* Its part of the gap that those steps lack: as large as its part of the other gaps between them.
 */
int64_t trial_cost_outside(const struct trial *trial);

/* What it would save of that gap, where it saves so much within the steps. */
int64_t trial_saving_outside(const struct trial *trial, int64_t saving);

static inline int64_t trial_whole_cost(const struct trial *trial)
{
    return trial->cost.total + trial_cost_outside(trial);
}

/* Whether the fix edits the call, in the trial's scope. */
bool trial_edits(const struct trial *trial, uint32_t call);

/* The next operation from `from` on that a call which the fix edits launched; or NULL. */
const struct operation *trial_next_edited(const struct trial *trial, const struct operation *from);

#define EACH_EDITED_OPERATION(work, trial)                                   \
    for (const struct operation *work =                                      \
             trial_next_edited(trial, (trial)->model->timeline->operations); \
         work; work = trial_next_edited(trial, work + 1))

/* The calls' idle time, but for a wait no more than it took: the host gets only that far ahead. */
int64_t charge_at_stake(const struct charge *charge, const struct trial *trial);

/* Whether it can gain that much only if kernels of different streams come to overlap. */
bool trial_overlaps_streams(const struct trial *trial, int64_t saving);

/* Whether the cost is more than one event with some small company. */
bool trial_is_spread(const struct trial *trial);

/* Whether the loop makes calls of this class regularly. */
bool trial_loop_calls(const struct trial *trial, enum call_class class);

/* For `fix.recurs`: it comes at least twice, and is spread. */
bool recurs_if_spread(const struct trial *trial);
/* Likewise: it edits more calls than a program needs for its input and its output. */
bool recurs_if_thrice(const struct trial *trial);
/* Likewise: outside a loop that was found, its cost is mostly that of start-up. */
bool recurs_in_loop(const struct trial *trial);

/* For `fix.is_promising`: there is idle time to save, or it keeps streams from overlapping. */
bool promising_if_idle(const struct trial *trial);
/* And the fix is about some of it. */
bool promising_if_charged(const struct trial *trial);
bool promising_if_idle_or_copying(const struct trial *trial);

/* For `fix.is_bound`. */
bool always_bound(const struct trial *trial);

#endif
