#include "job_checks.h"

#include <assert.h>
#include <math.h>

#include "pair_checks.h"
#include "rules.h"
#include "src/base/units.h"

bool rule_is_on_job(const struct gate *gate, const struct rule *rule)
{
    bool meets = false;
    ARRAY_EACH (run, &gate->runs->all)
        ARRAY_EACH (device, &run->result.devices)
            meets |= run->result.job.collectives || device->comm_only_ns;
    return meets && rule->kind == RULE_STATE && rule->states == 1u << STATE_RANK;
}

static const char *doubt_of(const struct runs *runs, bool needs_steps)
{
    ARRAY_EACH (run, &runs->all) {
        const struct job_result *job = &run->result.job;
        if (!job->collectives || job->missing_ranks.count)
            return "waiting cannot be told from transfer without all the ranks; give their folder";
        if (needs_steps && !job->steps)
            return "no steps were found; name what marks one with --step";
    }
    return NULL;
}

/* That of the rank that waits longest, in the run where that is longest. */
struct waiting {
    const struct result *result;
    double amount, step;
};

static struct waiting measure(const struct runs *runs, const struct rule *rule)
{
    struct waiting most = {0};
    ARRAY_EACH (run, &runs->all) {
        const struct job_result *job = &run->result.job;
        int64_t longest = 0;
        ARRAY_EACH (device, &run->result.devices)
            longest = max64(longest, device->rank_wait_ns);
        double amount = rule->percent ? 100 * share_of(longest, job_length(job))
                        : rule->per_iteration || rule->by_baseline
                            ? share_of(longest, max64(1, job->steps))
                            : (double)longest;
        if (!most.result || amount > most.amount)
            most = (struct waiting){&run->result, amount, (double)job->step_ns};
    }
    assert(most.result); /* there is at least one run */
    return most;
}

/* The line is that of the job's first finding, if the latest rank is one that must change. */
static void blame_late_rank(struct verdict *verdict, const struct result *result,
                            struct check *check)
{
    if (!result->job.late.count)
        return;
    const struct late_rank *late = result->job.late.items;
    check->message = names_format(&verdict->names, "%s; most of it is for rank %lld",
                                  check->message, (long long)late->rank);
    const struct finding *finding = result->findings.items;
    for (size_t i = 0; late->doing[0] && result->findings.count && i < finding->ranks.count; i++)
        if (finding->ranks.items[i] == late->rank && finding->sites.count)
            *ARRAY_PUSH(&check->culprits) =
                (struct culprit){finding->fix, finding->sites.items[0].place};
}

void check_job_rule(const struct gate *gate, const struct rule *rule)
{
    struct check *check = verdict_add_check(gate->verdict, "%s", rule->text);
    const char *doubt = doubt_of(gate->runs, rule->per_iteration);
    doubt = doubt || !rule->by_baseline ? doubt : doubt_of(gate->baselines, false);
    if (doubt) {
        check->outcome = OUTCOME_UNDECIDED;
        check->message = doubt;
        return;
    }
    struct waiting now = measure(gate->runs, rule);
    double limit = rule->by_baseline ? measure(gate->baselines, rule).amount : rule->limit;
    bool fails = rule->by_baseline ? now.amount > limit * WAIT_FACTOR + now.step * LEAST_WAIT
                                   : !rule_passes(rule, now.amount),
         a_step = rule->per_iteration || (rule->by_baseline && now.result->job.steps);
    check_set(check, fails, now.amount, limit,
              rule->percent ? "percent"
              : a_step      ? "ns per iteration"
                            : "ns");
    TEXT(message);
    text_add(&message, "measured ");
    rule_add_amount(&message, rule, now.amount);
    text_format(&message, "%s, %s ", a_step ? " per step" : "",
                rule->by_baseline ? "baseline" : "limit");
    rule_add_amount(&message, rule, limit);
    check->message = names_keep(&gate->verdict->names, message.data);
    if (fails)
        blame_late_rank(gate->verdict, now.result, check);
}
