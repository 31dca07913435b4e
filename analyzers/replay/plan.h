/*
 * Which edits each of several changes would make to each call. A change is only a number here.
 * Calls with the same scope and the same edits under every change share a row.
 */
#ifndef GPUGAP_ANALYZERS_PLAN_H
#define GPUGAP_ANALYZERS_PLAN_H

#include "edits.h"
#include "model.h"

/* Bit n stands for change n. */
typedef uint64_t change_set;
enum { MAX_CHANGES = 64 };
#define CHANGE(number) ((change_set)1 << (number))

struct plan_move {
    struct {
        uint32_t from, change, edits;
    } key;
    uint32_t to; /* + 1 */
};

struct plan {
    size_t change_count;
    uint32_t *row_of;          /* by call; row 0 is a call outside the window with no edits */
    struct table rows;         /* each: its SCOPE_FACTS, then its edits by change */
    ARRAY(change_set) changes; /* by row: those that edit it */
    TABLE(struct plan_move) moves;
    const struct call_list *calls; /* those that have a row */
    unsigned used[MAX_CHANGES];    /* by change: all its edits together */
    /* By change, in start-up and in the iterations: its part of the long stretches of host time. */
    double host_share[MAX_CHANGES][2];
};

/* With no edits yet. The model must outlive it. */
void plan_init(struct plan *plan, const struct model *model, size_t change_count);
void plan_deinit(struct plan *plan);

void plan_add(struct plan *plan, uint32_t call, size_t change, unsigned edits);

static inline const uint32_t *plan_row(const struct plan *plan, uint32_t row)
{
    return (const uint32_t *)plan->rows.rows.items + row * (1 + plan->change_count);
}

static inline unsigned plan_scope(const struct plan *plan, uint32_t row)
{
    return plan_row(plan, row)[0];
}

/* The edits that these changes make together. */
unsigned plan_edits(const struct plan *plan, uint32_t row, change_set changes);

#endif
