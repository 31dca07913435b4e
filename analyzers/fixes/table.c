#include "fix.h"

/* Findings that tie keep this order. */
#define EACH_FIX(DO)          \
    DO(reuse_allocation)      \
    DO(read_less_often)       \
    DO(remove_sync)           \
    DO(pin_memory)            \
    DO(batch_copies)          \
    DO(use_graph)             \
    DO(reuse_graph)           \
    DO(cache_query)           \
    DO(warm_up)               \
    DO(overlap_host_work)     \
    DO(move_callback)         \
    DO(overlap_copies)        \
    DO(use_own_streams)       \
    DO(feed_faster)           \
    DO(write_behind)          \
    DO(tame_gc)               \
    DO(free_gil)              \
    DO(add_cpu)               \
    DO(remove_block)          \
    DO(compile_once)          \
    DO(overlap_communication) \
    DO(stop_sharing_gpu)      \
    DO(fill_gpu)              \
    DO(keep_on_device)

#define DECLARE(name) extern const struct fix name##_fix;
EACH_FIX(DECLARE)

#define LIST(name) &name##_fix,
const struct fix *const fixes[] = {EACH_FIX(LIST)};
const size_t fix_count = COUNT_OF(fixes);

_Static_assert(COUNT_OF(fixes) <= MAX_CHANGES, "widen change_set");
_Static_assert(CALL_CLASS_COUNT <= 32, "widen fix.sees");

const struct fix *fix_find(const char *id)
{
    for (size_t i = 0; i < fix_count; i++)
        for (const struct fix *fix = fixes[i]; fix && !fix->form; fix = fix->instead)
            if (strcmp(fix->id, id) == 0)
                return fix;
    return NULL;
}

size_t fix_number(const struct fix *fix)
{
    size_t number = 0;
    while (fixes[number] != fix)
        number++;
    return number;
}

bool fixes_are_rivals(size_t one, size_t other)
{
    return strcmp(fixes[one]->id, fixes[other]->id) == 0 &&
           !fixes[one]->form == !fixes[other]->form;
}
