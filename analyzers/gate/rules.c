#include "rules.h"

#include <math.h>

#include "allow.h"
#include "culprits.h"
#include "job_checks.h"
#include "src/base/units.h"
#include "src/trace/call_names.h"

static double count_calls(const struct rule *rule, const struct side *side,
                          const struct budget *budget)
{
    double count = 0;
    ARRAY_EACH (call, &side->calls)
        if (call_selector_matches(&rule->calls, (*call)->api) &&
            !budget_allows_call(budget, (*call)->api))
            count += rule->per_iteration ? (*call)->per_iteration : (double)(*call)->count;
    ARRAY_EACH (site, &side->sites.all)
        if (call_selector_matches(&rule->calls, (*site)->api) &&
            !budget_allows_call(budget, (*site)->api))
            count -= budget_allowed_at(budget, side->result, *site, rule->per_iteration);
    return fmax(0, round(count * 1e6) / 1e6);
}

static double measure_time(const struct rule *rule, const struct device_result *device)
{
    int64_t window = device->window_ns, idle = device->idle_ns, waiting = 0;
    const int64_t *causes = device->causes, *states = device->host_states;
    if (rule->per_iteration) {
        window = traced_step_of(device).length;
        idle = traced_step_of(device).idle;
        causes = device->iterations.causes;
        states = device->iterations.host_states;
    }
    for (enum host_state state = 0; state < STATE_COUNT; state++)
        waiting += rule->states >> state & 1 ? states[state] : 0;
    if (rule->states >> STATE_REQUEST & 1 && !rule->per_iteration) {
        waiting += device->requests.idle_ns;
        window += device->requests.idle_ns;
    }
    int64_t time = rule->kind == RULE_IDLE     ? idle
                   : rule->kind == RULE_BUSY   ? window - idle
                   : rule->kind == RULE_WINDOW ? window
                   : rule->kind == RULE_STATE  ? waiting
                                               : causes[rule->calls.cause];
    return rule->percent ? 100 * share_of(time, window) : (double)time;
}

double rule_measure(const struct rule *rule, const struct side *side, const struct budget *budget)
{
    return rule->kind == RULE_COUNT ? count_calls(rule, side, budget)
                                    : measure_time(rule, side->device);
}

/* Samples leave a little of any host's time unseen, and that is no reason to doubt them. */
static void see_unseen_as(unsigned states, int64_t times[STATE_COUNT], const int64_t *causes)
{
    if (times[STATE_UNSEEN] > causes[CAUSE_HOST] / 2 && !(states >> STATE_UNSEEN & 1))
        times[__builtin_ctz(states)] += times[STATE_UNSEEN];
}

/* The device as it would be if its unknown time were the rule's own, or its doubtful time busy. */
static struct device_result with_unknown_time_as(const struct rule *rule,
                                                 struct device_result device)
{
    struct iteration_summary *steps = &device.iterations;
    if (rule->kind == RULE_CAUSE && rule->calls.cause != CAUSE_UNKNOWN) {
        device.causes[rule->calls.cause] += device.causes[CAUSE_UNKNOWN];
        steps->causes[rule->calls.cause] += steps->causes[CAUSE_UNKNOWN];
    } else if (rule->kind == RULE_STATE) {
        see_unseen_as(rule->states, device.host_states, device.causes);
        see_unseen_as(rule->states, steps->host_states, steps->causes);
        device.host_states[__builtin_ctz(rule->states)] += device.causes[CAUSE_UNKNOWN];
        steps->host_states[__builtin_ctz(rule->states)] += steps->causes[CAUSE_UNKNOWN];
    }
    device.idle_ns -= device.doubtful_ns;
    steps->idle_ns -= min64(device.doubtful_ns, steps->causes[CAUSE_UNKNOWN] * steps->count);
    return device;
}

bool rule_passes(const struct rule *rule, double measured)
{
    return measured < rule->limit   ? rule->passes_below
           : measured > rule->limit ? rule->passes_above
                                    : rule->passes_equal;
}

void rule_add_amount(struct text *out, const struct rule *rule, double amount)
{
    if (rule->percent)
        text_format(out, "%.3g%%", amount);
    else
        text_add(out, rule->kind == RULE_COUNT ? format_rate(amount).text
                                               : format_time(llround(fmin(amount, 9e18))).text);
}

void side_describe(struct text *out, const struct runs *runs, const struct program_run *run,
                   const struct side *side)
{
    if (side->result->devices.count > 1) {
        text_add(out, ", on ");
        device_describe(out, side->result, side->device);
    }
    if (runs->all.count > 1)
        text_format(out, ", in %s", run->name);
}

/*
 * How many of the budget's steps are in one of the run's. At another length, the steps that are
 * found may be an inner or an outer loop's.
 */
static double steps_in_step(const struct budget *budget, const struct device_result *device)
{
    double nearest = 0;
    ARRAY_EACH (name, &budget->step_kernels) {
        int64_t count = 0;
        ARRAY_EACH (row, &device->kernels)
            count += row->phase == device->main_phase && !strcmp(row->name, *name) ? row->count : 0;
        double ratio = share_of(count, device->iterations.count);
        if (ratio > 0 && (nearest == 0 || fabs(log(ratio)) < fabs(log(nearest))))
            nearest = ratio;
    }
    /* An outer step holds two inner ones at least; the slack is for steps at the loop's ends. */
    return nearest >= 1.8 || (nearest > 0 && nearest <= 0.6) ? nearest : 1;
}

static double measure_for_budget(const struct rule *rule, const struct side *side,
                                 const struct budget *budget)
{
    bool is_scaled = rule->per_iteration && !rule->percent;
    return rule_measure(rule, side, budget) / (is_scaled ? steps_in_step(budget, side->device) : 1);
}

/* The device and run that come off worst under a rule. */
struct worst {
    const struct runs *runs;
    const struct program_run *run; /* NULL: the rule is for steps, and there are none */
    const struct side *side;
    double measured;
};

static struct worst find_worst(const struct runs *runs, const struct budget *budget,
                               const struct rule *rule)
{
    struct worst worst = {runs};
    if (rule->per_iteration && !runs_iterate(runs))
        return worst;
    ARRAY_EACH (run, &runs->all)
        ARRAY_EACH (side, &run->sides.all) {
            double measured = measure_for_budget(rule, side, budget);
            bool further =
                rule->passes_above ? measured < worst.measured : measured > worst.measured;
            if (!worst.run || (rule_passes(rule, measured) == rule_passes(rule, worst.measured)
                                   ? further
                                   : !rule_passes(rule, measured)))
                worst = (struct worst){runs, run, side, measured};
        }
    return worst;
}

static bool counts_syncs(const struct call_selector *calls)
{
    for (int driver = 0; driver < 2; driver++)
        for (int64_t id = 0; call_name_by_id(driver, id); id++)
            if (call_is_sync(call_classify(call_name_by_id(driver, id)).class) &&
                call_selector_matches(calls, call_name_by_id(driver, id)))
                return true;
    return false;
}

/* Why the rule's outcome hangs on what the trace lacks; or NULL. */
static const char *doubt_about(const struct runs *runs, const struct rule *rule, bool has_passed)
{
    if (rule->kind == RULE_COUNT && has_passed != rule->passes_below)
        return NULL;
    if (rule->kind == RULE_COUNT) {
        ARRAY_EACH (run, &runs->all)
            ARRAY_EACH (side, &run->sides.all)
                if (side_lacks_rows(side))
                    return "the saved report leaves out the calls of some ranks; check the traces";
        ARRAY_EACH (run, &runs->all)
            if (result_doubt_of_calls(&run->result))
                return result_doubt_of_calls(&run->result);
        return runs_warn(runs, "no-syncs") && counts_syncs(&rule->calls)
                   ? "this profiler records no syncs"
                   : NULL;
    }
    bool may_pass = true, may_fail = false;
    ARRAY_EACH (run, &runs->all)
        ARRAY_EACH (device, &run->result.devices) {
            struct device_result other = with_unknown_time_as(rule, *device);
            bool as_is = rule_passes(rule, measure_time(rule, device)),
                 otherwise = rule_passes(rule, measure_time(rule, &other));
            may_pass = may_pass && (as_is || otherwise);
            may_fail = may_fail || !as_is || !otherwise;
        }
    return !may_pass || !may_fail     ? NULL
           : rule->kind == RULE_STATE ? "the trace does not show what the host did"
                                      : "the trace's unknown time could change that";
}

static void blame(const struct gate *gate, const struct rule *rule, struct worst worst,
                  struct check *check)
{
    struct blame blame = {check, &gate->verdict->names};
    struct call_selector calls = rule->calls;
    bool is_stalled = rule->kind != RULE_COUNT && rule->kind != RULE_CAUSE &&
                      !rule->per_iteration && worst.side->device->stall_ns >= 0 &&
                      largest_cause(worst.side->device->causes) == CAUSE_HOST;
    if (rule->kind == RULE_STATE || is_stalled ||
        (rule->kind == RULE_CAUSE && calls.cause == CAUSE_HOST)) {
        blame_states(blame, worst.side, NULL, rule->states ? rule->states : ~0u);
        return;
    }
    if (rule->kind != RULE_COUNT && rule->kind != RULE_CAUSE)
        calls.pattern = "*";
    if (gate->baselines->all.count) {
        OWNED const struct side **partners =
            sides_pair(&worst.run->sides, &gate->baselines->all.items[0].sides);
        const struct side *partner = partners[worst.side - worst.run->sides.all.items];
        if (partner)
            blame_growth(blame, worst.side, partner, gate->budget, &calls);
    }
    if (!check->culprits.count)
        blame_costliest(blame, worst.side, gate->budget, &calls,
                        rule->kind != RULE_COUNT ? BY_TIME
                        : rule->per_iteration    ? BY_COUNT_A_STEP
                                                 : BY_COUNT);
}

static void note_other_loops(struct verdict *verdict, const struct device_result *device)
{
    size_t loops = 0;
    ARRAY_EACH (phase, &device->phases)
        loops += phase->kind == PHASE_LOOP;
    if (loops > 1)
        verdict_note(verdict, "a rule per step holds only the longest of the run's loops; "
                              "--baseline compares them all");
}

static void check_rule(const struct gate *gate, const struct rule *rule)
{
    struct worst worst = find_worst(gate->limited, gate->budget, rule);
    struct check *check = verdict_add_check(gate->verdict, "%s", rule->text);
    if (!worst.run) {
        check->outcome = OUTCOME_UNDECIDED;
        check->message = "no steps were found; name what marks one with --step, or drop 'per step'";
        return;
    }
    bool has_passed = rule_passes(rule, worst.measured);
    const char *doubt = doubt_about(worst.runs, rule, has_passed);
    check->outcome = doubt ? OUTCOME_UNDECIDED : has_passed ? OUTCOME_PASSED : OUTCOME_FAILED;
    TEXT(message);
    text_add(&message, "measured ");
    rule_add_amount(&message, rule, worst.measured);
    text_format(&message, "%s, limit ", rule->per_iteration ? " per step" : "");
    rule_add_amount(&message, rule, rule->limit);
    side_describe(&message, worst.runs, worst.run, worst.side);
    if (doubt)
        text_format(&message, ", but %s; see 'gpugap report'", doubt);
    check->message = names_keep(&gate->verdict->names, message.data);
    check->measured = worst.measured;
    check->limit = rule->limit;
    check->unit = names_format(&gate->verdict->names, "%s%s",
                               rule->kind == RULE_COUNT ? "calls"
                               : rule->percent          ? "percent"
                                                        : "ns",
                               rule->per_iteration ? " per iteration" : "");
    if (check->outcome == OUTCOME_FAILED)
        blame(gate, rule, worst, check);
    double ratio = steps_in_step(gate->budget, worst.side->device);
    if (rule->per_iteration && ratio != 1)
        verdict_note(gate->verdict,
                     "a step of this run is %s of the budget's, going by the kernels that it "
                     "names, so figures are for one of the budget's",
                     format_rate(ratio).text);
    if (rule->per_iteration && !gate->baselines->all.count)
        note_other_loops(gate->verdict, worst.side->device);
}

void rules_check(const struct gate *gate)
{
    ARRAY_EACH (rule, &gate->budget->rules)
        if (rule_is_on_job(gate, rule))
            check_job_rule(gate, rule);
        else if (rule_is_limit(rule) && !rule->by_baseline)
            check_rule(gate, rule);
}
