#include "lanes.h"

struct lane {
    ARRAY(int64_t) open_ends; /* outermost first */
};

void lanes_deinit(struct lanes *lanes)
{
    ARRAY_EACH (lane, &lanes->all)
        array_deinit(&lane->open_ends);
    array_deinit(&lanes->all);
    max_tree_deinit(&lanes->ends);
    max_tree_deinit(&lanes->negated_ends);
}

static void note_end(struct lanes *lanes, uint32_t number)
{
    const struct lane *lane = &lanes->all.items[number];
    int64_t end = lane->open_ends.count ? *ARRAY_LAST(&lane->open_ends) : INT64_MAX;
    max_tree_set(&lanes->ends, number, end);
    max_tree_set(&lanes->negated_ends, number, -end);
}

uint32_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, bool may_nest)
{
    uint32_t number = 0;
    while ((number = max_tree_first_above(&lanes->negated_ends, number, -start - 1)) != NONE) {
        lanes->all.items[number].open_ends.count--;
        note_end(lanes, number);
    }
    number = max_tree_first_above(&lanes->ends, 0, (may_nest ? end : INT64_MAX) - 1);
    if (number == NONE) {
        number = (uint32_t)lanes->all.count;
        ARRAY_PUSH(&lanes->all);
    }
    *ARRAY_PUSH(&lanes->all.items[number].open_ends) = end;
    note_end(lanes, number);
    return number;
}
