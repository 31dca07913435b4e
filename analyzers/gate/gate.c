#include "gate.h"

#include <math.h>

#include "allow.h"
#include "baseline.h"
#include "rules.h"
#include "src/base/units.h"
#include "times.h"

static bool add_doubts(const struct gate *gate, const struct runs *runs, const char *rule,
                       const char *(*doubt_of)(const struct result *), const char *remedy)
{
    size_t known = gate->verdict->checks.count;
    ARRAY_EACH (run, &runs->all) {
        const char *doubt = doubt_of(&run->result);
        if (!doubt)
            continue;
        struct check *check = verdict_add_check(gate->verdict, "%s", rule);
        check->outcome = OUTCOME_UNDECIDED;
        check->message = names_format(&gate->verdict->names, "%s: %s%s", run->name, doubt, remedy);
    }
    return gate->verdict->checks.count > known;
}

/* A rule that was written for one file's own calls also covers all that the file leads to. */
static void note_outer_frames(const struct gate *gate)
{
    const struct result *result = &gate->runs->all.items[0].result;
    const struct site_result *most = NULL;
    double all = 0, largest = 0;
    for (size_t i = 0; i < result_site_count(result); i++) {
        const struct site_result *site = result_site(result, i);
        double more = budget_allows_site(gate->budget, site)
                          ? 0
                          : budget_allowed_at(gate->budget, result, site, false);
        all += more;
        most = more > largest ? site : most;
        largest = fmax(largest, more);
    }
    if (!most)
        return;
    TEXT(example);
    culprit_describe(&example, &(struct culprit){most->api, most->place});
    verdict_note(gate->verdict,
                 "'allow ... at' covers %s call%s through a frame further out, such as %s",
                 format_count(llround(all)).text, plural(llround(all)), example.data);
}

static bool is_used(const struct rule *rule, const struct runs *runs)
{
    ARRAY_EACH (run, &runs->all)
        if (rule_allows_any(rule, &run->result))
            return true;
    return false;
}

/* Where the gate passes, an allowance for what never happens does no harm. */
static void note_unused_allowances(const struct gate *gate)
{
    ARRAY_EACH (rule, &gate->budget->rules)
        if (gate->verdict->outcome == OUTCOME_FAILED && rule->kind == RULE_ALLOW &&
            rule->place[0] && !is_used(rule, gate->runs))
            verdict_note(gate->verdict, "'%s' covers no call in this run; check its place",
                         rule->text);
}

static void note_missing_stacks(const struct gate *gate)
{
    ARRAY_EACH (rule, &gate->budget->rules)
        if (rule->kind == RULE_ALLOW && rule->place[0] &&
            runs_have_stacks(gate->runs) != runs_have_stacks(gate->baselines))
            verdict_note(gate->verdict,
                         "one side has no stacks, so against the baseline 'allow ... at' matches "
                         "only the sites themselves; record it again to match outer frames too");
}

static void note_windows(const struct gate *gate)
{
    const struct trace_summary *now = &gate->runs->all.items[0].result.trace;
    ARRAY_EACH (baseline, &gate->baselines->all) {
        const struct trace_summary *before = &baseline->result.trace;
        if (strcmp(now->window, before->window) != 0 &&
            (strcmp(now->window_choice.kind, before->window_choice.kind) != 0 ||
             !window_options_agree(&now->window_choice, &before->window_choice)))
            verdict_note(gate->verdict, "the window is '%s', but the baseline's is '%s'",
                         now->window, before->window);
    }
}

static void compare_with_baselines(const struct gate *gate)
{
    const char *rule = "counts <= baseline",
               *remedy = "; record it again, with the CUDA calls of every thread";
    if (add_doubts(gate, gate->runs, rule, result_doubt_of_calls, remedy) ||
        add_doubts(gate, gate->baselines, rule, result_doubt_of_calls, remedy))
        return;
    note_missing_stacks(gate);
    baseline_compare(gate);
    times_compare(gate);
    note_windows(gate);
}

/* Passes on how a trace's steps were found, and what its reader had to say of a saved report. */
static void pass_on_remarks(struct verdict *verdict, const struct runs *runs)
{
    ARRAY_EACH (run, &runs->all) {
        ARRAY_EACH (explanation, &run->result.explanations)
            verdict_explain(verdict, "%s: %s", base_name(run->name), explanation->text);
        if (run->result.remark)
            verdict_note(verdict, "%s %s", base_name(run->name), run->result.remark);
    }
}

void gate_check(const struct gate *gate)
{
    pass_on_remarks(gate->verdict, gate->runs);
    pass_on_remarks(gate->verdict, gate->baselines);
    add_doubts(gate, gate->runs, "a usable recording", result_doubt, "");
    add_doubts(gate, gate->baselines, "a usable recording", result_doubt, "");
    if (!gate->verdict->checks.count) {
        rules_check(gate);
        note_outer_frames(gate);
        if (gate->baselines->all.count)
            compare_with_baselines(gate);
    }
    verdict_close(gate->verdict);
    note_unused_allowances(gate);
}
