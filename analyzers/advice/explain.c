#include "explain.h"

#include <assert.h>
#include <stdio.h>

#include "analyzers/fixes/fix.h"

/* "1.20 ms a step", or "330 ms": as the trial's finding would give it. */
static struct figure amount(const struct trial *trial, int64_t time)
{
    int64_t steps = trial_steps(trial),
            each = (time + trial_saving_outside(trial, time)) / max64(1, steps);
    struct figure figure = format_time(each);
    size_t length = strlen(figure.text);
    snprintf(figure.text + length, sizeof figure.text - length, "%s%s", each ? "" : " ns",
             steps ? " a step" : "");
    return figure;
}

static void add_saving(struct text *out, const struct decision *decision,
                       const struct device_result *device)
{
    const struct trial *trial = decision->trial;
    const struct estimate *told = &decision->untraced;
    int64_t saving = told->gain.told, whole = told_time_of(device, trial_steps(trial) > 0).length;
    text_format(out, "It saves %s%s (%s%s)", told->gain.is_bound ? "up to " : "",
                amount(trial, saving).text, format_share(min64(saving, whole), whole).text,
                trial_steps(trial) ? "" : " of the window");
    if (told->is_unpaced)
        text_format(out, ", if no producer sets the pace%s%s",
                    told->after ? "; so it is counted after " : "",
                    told->after ? told->after->fix->id : "");
    else if (told->after)
        text_format(out, ", counted after %s, which removes the same time; alone it saves %s",
                    told->after->fix->id, amount(trial, told->alone.told).text);
}

static void add_reason(struct text *out, const struct decision *decision,
                       const struct device_result *device)
{
    const struct trial *trial = decision->trial;
    const struct estimate *traced = &decision->traced;
    const char *whole = trial_steps(trial) ? "a step" : "the window";
    struct figure idle = amount(trial, trial->cost.total),
                  gain = amount(trial, traced->gain.expected);
    switch (decision->verdict) {
    case VERDICT_NO_EDITS:
        text_format(out, "It concerns %s of idle time, but has no call to edit", idle.text);
        break;
    case VERDICT_UNPROMISING:
        if (trial->fix->write_unpromising)
            trial->fix->write_unpromising(out, trial);
        else
            text_format(out, "It concerns %s of idle time, which is too little to try it",
                        idle.text);
        break;
    case VERDICT_NOT_RECURRING:
        text_format(out, "It concerns %s of idle time that does not recur, and pays only in a loop",
                    idle.text);
        break;
    case VERDICT_SMALL_OUTSIDE_STEPS:
        text_format(out, "It concerns %s of idle time, which is under %d%% of the window",
                    idle.text, LARGE_PERCENT);
        break;
    case VERDICT_BEFORE_STALL:
        text_format(out, "Its worst gap (%s) is the stall, which the wait before it did not cause",
                    format_time(trial->cost.worst).text);
        break;
    case VERDICT_SMALL_GAIN:
        text_format(out, "%s %s, which is under %d%% of %s",
                    trial->fix->bound ? "It gains at most" : "The replay gains", gain.text,
                    LEAST_PERCENT, whole);
        break;
    case VERDICT_COVERED:
        assert(traced->after);
        text_format(out,
                    "It is counted after %s, which removes the same time. Of the %s that it gains "
                    "alone, that leaves %s, which is under %d%% of %s",
                    traced->after->fix->id, amount(trial, traced->alone.expected).text, gain.text,
                    LEAST_PERCENT, whole);
        break;
    case VERDICT_OUTDONE:
        text_format(out, "It saves %s, and another form of the same fix saves at least as much",
                    amount(trial, traced->gain.told).text);
        break;
    case VERDICT_SMALL_ONE_OFF:
        text_format(out, "It saves %s only once, which is under %d%% of the window",
                    amount(trial, traced->gain.told).text, LARGE_PERCENT);
        break;
    case VERDICT_TRACER_ONLY:
        text_format(out,
                    "It gains %s as traced, but without the tracer's cost only %s, which is under "
                    "%d%% of %s",
                    gain.text, amount(trial, decision->untraced.gain.expected).text, LEAST_PERCENT,
                    whole);
        break;
    case VERDICT_KEPT:
        add_saving(out, decision, device);
        break;
    }
}

static void explain_one(const struct decision *decision, struct result *result)
{
    const struct trial *trial = decision->trial;
    TEXT(reason);
    add_reason(&reason, decision, ARRAY_LAST(&result->devices));
    result_explain(result, "fixes", "%s%s%s%s: %s. %s.", trial->fix->id,
                   trial->fix->form ? " of " : "", trial->fix->form ? trial->fix->form : "",
                   trial->scope->parts == PART_REST ? ", outside the steps" : "",
                   decision->verdict == VERDICT_KEPT ? "reported" : "not reported", reason.data);
}

/* The decision on an id that got furthest: in the steps if it recurs there, or in the window. */
static const struct decision *furthest(const struct decisions *decisions, size_t fix)
{
    const struct decision *found = NULL;
    for (size_t scope = decisions->scope_count; scope-- > 0;)
        for (size_t other = 0; other < fix_count; other++) {
            const struct decision *one = &decisions->outcomes[scope].of[other];
            enum part parts = one->trial->scope->parts;
            if (!fixes_are_rivals(fix, other) || parts == PART_REST ||
                (parts == PART_STEPS && !one->trial->recurs))
                continue;
            if (!found || one->verdict > found->verdict ||
                (found->verdict == VERDICT_NO_EDITS &&
                 one->trial->cost.total > found->trial->cost.total))
                found = one;
        }
    assert(found);
    return found;
}

/* Beside the furthest: others that gain enough, and much idle time outside the steps. */
static bool is_notable(const struct decision *decision)
{
    const struct trial *trial = decision->trial;
    return decision->verdict >= VERDICT_OUTDONE ||
           (trial->scope->parts == PART_REST && is_worthwhile(trial->cost.total, trial->scope));
}

void explain_decisions(const struct decisions *decisions, struct result *result)
{
    const char *unused[MAX_CHANGES];
    size_t unused_count = 0;
    for (size_t fix = 0; fix < fix_count; fix++) {
        size_t leader = 0;
        while (!fixes_are_rivals(leader, fix))
            leader++;
        if (leader != fix)
            continue;
        const struct decision *first = furthest(decisions, fix);
        if (first->verdict != VERDICT_NO_EDITS || first->trial->cost.total)
            explain_one(first, result);
        else if (!fixes[fix]->form)
            unused[unused_count++] = fixes[fix]->id;
        for (size_t scope = decisions->scope_count; scope-- > 0;)
            for (size_t other = 0; other < fix_count; other++) {
                const struct decision *one = &decisions->outcomes[scope].of[other];
                if (fixes_are_rivals(fix, other) && one != first && is_notable(one))
                    explain_one(one, result);
            }
    }
    TEXT(list);
    for (size_t i = 0; i < unused_count; i++) {
        text_add_separator(&list, i, unused_count);
        text_add(&list, unused[i]);
    }
    if (unused_count)
        result_explain(result, "fixes", "The trace has nothing to edit for %s.", list.data);
}
