#include "plan.h"

static uint32_t intern_row(struct plan *plan, const uint32_t *row)
{
    size_t size = (1 + plan->change_count) * sizeof *row;
    uint32_t number = table_intern(&plan->rows, size, row, size);
    if (number == plan->changes.count) {
        change_set *changes = ARRAY_PUSH(&plan->changes);
        for (size_t change = 0; change < plan->change_count; change++)
            *changes |= row[1 + change] ? CHANGE(change) : 0;
    }
    return number;
}

void plan_init(struct plan *plan, const struct model *model, size_t change_count)
{
    *plan = (struct plan){change_count, host_notes(model->timeline->host)->rows,
                          .calls = model->schedule.order};
    /* The first rows have no edits, and their scopes for numbers. */
    for (uint32_t row[1 + MAX_CHANGES] = {0}; row[0] <= SCOPE_FACTS; row[0]++)
        intern_row(plan, row);
    ARRAY_EACH (call, &plan->calls->calls)
        plan->row_of[*call] = model->facts[*call] & SCOPE_FACTS;
}

void plan_deinit(struct plan *plan)
{
    ARRAY_EACH (call, &plan->calls->calls)
        plan->row_of[*call] = 0;
    table_deinit(&plan->rows);
    array_deinit(&plan->changes);
    table_deinit(&plan->moves);
}

void plan_add(struct plan *plan, uint32_t call, size_t change, unsigned edits)
{
    const uint32_t key[] = {plan->row_of[call], (uint32_t)change, edits};
    struct plan_move *move = TABLE_ROW(&plan->moves, &key);
    if (!move->to) {
        uint32_t row[1 + MAX_CHANGES];
        memcpy(row, plan_row(plan, key[0]), (1 + plan->change_count) * sizeof *row);
        row[1 + change] |= edits;
        move->to = intern_row(plan, row) + 1;
        plan->used[change] |= edits;
    }
    plan->row_of[call] = move->to - 1;
}

unsigned plan_edits(const struct plan *plan, uint32_t row, change_set changes)
{
    unsigned edits = 0;
    for (size_t change = 0; change < plan->change_count; change++)
        edits |= changes & CHANGE(change) ? plan_row(plan, row)[1 + change] : 0;
    return edits;
}
