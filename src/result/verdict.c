#include "verdict.h"

void verdict_deinit(struct verdict *verdict)
{
    ARRAY_EACH (check, &verdict->checks)
        array_deinit(&check->culprits);
    array_deinit(&verdict->checks);
    array_deinit(&verdict->notes);
    array_deinit(&verdict->explanations);
    names_deinit(&verdict->names);
}

struct check *verdict_add_check(struct verdict *verdict, const char *rule, ...)
{
    va_list arguments;
    va_start(arguments, rule);
    const char *text = names_vformat(&verdict->names, rule, arguments);
    va_end(arguments);
    struct check *check = ARRAY_PUSH(&verdict->checks);
    *check = (struct check){text, .message = "", .unit = ""};
    return check;
}

void check_set(struct check *check, bool fails, double measured, double limit, const char *unit)
{
    check->outcome = fails ? OUTCOME_FAILED : OUTCOME_PASSED;
    check->measured = measured;
    check->limit = limit;
    check->unit = unit;
}

void verdict_note(struct verdict *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = names_vformat(&verdict->names, format, arguments);
    va_end(arguments);
    ARRAY_EACH (known, &verdict->notes)
        if (*known == text)
            return;
    *ARRAY_PUSH(&verdict->notes) = text;
}

void verdict_explain(struct verdict *verdict, const char *format, ...)
{
    if (!verdict->explains)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = names_vformat(&verdict->names, format, arguments);
    va_end(arguments);
    *ARRAY_PUSH(&verdict->explanations) = text;
}

COMPARE(worst_first, struct check)
{
    ORDER_BY(b->outcome, a->outcome);
    return 0;
}

void verdict_close(struct verdict *verdict)
{
    ARRAY_SORT(&verdict->checks, worst_first, NULL);
    verdict->outcome = verdict->checks.count ? verdict->checks.items[0].outcome : OUTCOME_PASSED;
}

const char *outcome_name(enum outcome outcome)
{
    return outcome == OUTCOME_PASSED   ? "passed"
           : outcome == OUTCOME_FAILED ? "failed"
                                       : "undecided";
}

void culprit_describe(struct text *out, const struct culprit *culprit)
{
    text_format(out, "%s%s",
                culprit->is_new     ? "new: "
                : culprit->is_gone  ? "gone: "
                : culprit->is_other ? "or: "
                                    : "",
                culprit->api);
    place_append(out, &culprit->place);
}
