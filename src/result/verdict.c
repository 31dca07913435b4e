#include "verdict.h"

void verdict_deinit(struct verdict *verdict)
{
    ARRAY_EACH (check, &verdict->checks)
        array_deinit(&check->culprits);
    array_deinit(&verdict->checks);
    array_deinit(&verdict->notes);
    names_deinit(&verdict->names);
}

const char *outcome_name(enum outcome outcome)
{
    return outcome == OUTCOME_PASSED   ? "passed"
           : outcome == OUTCOME_FAILED ? "failed"
                                       : "undecided";
}

void culprit_describe(struct text *out, const struct culprit *culprit)
{
    text_format(out, "%s%s", culprit->is_new ? "new: " : "", culprit->api);
    TEXT(place);
    place_describe(&place, &culprit->place);
    if (place.length)
        text_format(out, "%s%s", starts_with(place.data, "in \"") ? " " : " at ", place.data);
}
