#include "draft.h"

#include <math.h>

/* A rate under 10 is given to one decimal, so within this much of 1 it reads as "once". */
#define RATE_ROUNDING 0.05

void draft_add_time(struct text *out, const struct draft *draft, int64_t time)
{
    int64_t steps = trial_steps(draft->trial);
    text_format(out, "%s %s", format_time(time / max64(1, steps)).text,
                steps ? "a step" : "in all");
}

void draft_add_how_often(struct text *out, const struct draft *draft)
{
    size_t measured = draft->trial->model->iterations->measured;
    double rate = measured ? (double)draft->measured_count / (double)measured : 0;
    if (trial_steps(draft->trial) && rate >= 1 - RATE_ROUNDING) {
        text_format(out, rate < 1 + RATE_ROUNDING ? "once a step" : "%s times a step",
                    format_rate(rate < 10 ? round(rate * 10) / 10 : round(rate)).text);
        return;
    }
    text_format(out, draft->count == 1 ? "once" : "%s times", format_count(draft->count).text);
    if (trial_steps(draft->trial) > 1 && draft->count < trial_steps(draft->trial))
        text_format(out, " in %s steps", format_count(trial_steps(draft->trial)).text);
}

void draft_add_calls(struct text *out, const struct draft *draft)
{
    size_t count = (size_t)min64((int64_t)draft->finding->apis.count, NAMED_CALLS);
    for (size_t i = 0; i < count; i++) {
        text_add_separator(out, i, count);
        text_add(out, draft->finding->apis.items[i]);
    }
    text_add(out, count == 1 ? " runs " : " run ");
    draft_add_how_often(out, draft);
}

bool draft_makes_call(const struct draft *draft, const char *names)
{
    int64_t count = 0;
    ARRAY_EACH (charge, &draft->trial->charges.all)
        if (charge->edited &&
            is_among(trace_api_name(draft->trial->model->trace, charge->key.api), names))
            count += charge->count;
    return count >= FEWEST_REPEATS;
}

bool counts_work(const struct trace *trace, const struct api *api)
{
    (void)trace;
    return api->kind.class == CALL_LAUNCH || api->kind.class == CALL_COPY;
}
