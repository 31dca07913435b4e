#include <math.h>

#include "culprits.h"
#include "job_checks.h"
#include "pair_checks.h"
#include "rules.h"
#include "src/base/units.h"

static bool host_is_unseen(const struct device_result *device)
{
    int64_t unseen = device->host_states[STATE_UNSEEN];
    return unseen > device->causes[CAUSE_HOST] / 2 &&
           (double)unseen > (double)device->window_ns * LEAST_WAIT;
}

/* The time in a rule's states, in a step or else in the window. */
struct waits {
    double now, before;
    bool a_step, are_new;
};

static struct waits measure_waits(const struct loop_pairs *loops, unsigned states)
{
    const struct side *now = loops->sides[NOW], *before = loops->sides[BEFORE];
    const struct loop_pair *pair = loop_pairs_main(loops);
    bool a_step = pair && pair_has_steps(pair) && pair->phases[NOW] == now->device->main_phase;
    double scale = a_step ? 1 : share_of(now->device->busy_ns, before->device->busy_ns);
    struct rule rule = {.kind = RULE_STATE, .states = states, .per_iteration = a_step};
    struct waits waits = {rule_measure(&rule, now, NULL), rule_measure(&rule, before, NULL),
                          a_step};
    /* Which state a sample finds varies too, so the GPU must be idle for longer as well. */
    rule.kind = RULE_IDLE;
    double more_idle = rule_measure(&rule, now, NULL) - rule_measure(&rule, before, NULL) * scale;
    rule.kind = RULE_WINDOW;
    waits.are_new = waits.now > waits.before * scale * WAIT_FACTOR +
                                    rule_measure(&rule, now, NULL) * LEAST_WAIT &&
                    more_idle > (waits.now - waits.before * scale) / 2;
    return waits;
}

static void check_rule(struct verdict *verdict, const struct loop_pairs *loops,
                       const struct rule *rule)
{
    struct waits waits = measure_waits(loops, rule->states);
    struct check *check = verdict_add_check(verdict, "%s", rule->text);
    check_set(check, waits.are_new, waits.now, waits.before,
              waits.a_step ? "ns per iteration" : "ns");
    bool is_unseen = host_is_unseen(loops->sides[waits.are_new ? BEFORE : NOW]->device);
    check->outcome = is_unseen ? OUTCOME_UNDECIDED : check->outcome;
    check->message = names_format(
        &verdict->names, "measured %s%s, baseline %s%s", format_time(llround(waits.now)).text,
        waits.a_step ? " per step" : "", format_time(llround(waits.before)).text,
        is_unseen
            ? ", but a trace does not show what the host did; record both with 'gpugap record'"
        : !waits.are_new && waits.now > waits.before ? ": within noise"
                                                     : "");
    if (check->outcome == OUTCOME_FAILED)
        blame_states((struct blame){check, &verdict->names}, loops->sides[NOW],
                     loops->sides[BEFORE], rule->states);
}

void check_waits(const struct gate *gate, const struct loop_pairs *loops)
{
    bool has_rule = false;
    ARRAY_EACH (rule, &gate->budget->rules) {
        has_rule |= rule->kind == RULE_STATE;
        if (rule->by_baseline && !rule_is_on_job(gate, rule))
            check_rule(gate->verdict, loops, rule);
    }
    struct waits waits = measure_waits(loops, WAITING_STATES);
    if (!has_rule && waits.are_new && waits.a_step && !host_is_unseen(loops->sides[BEFORE]->device))
        verdict_note(gate->verdict,
                     "the host waits %s a step, against %s in the baseline; that fails only with "
                     "--rule 'wait <= baseline'",
                     format_time(llround(waits.now)).text, format_time(llround(waits.before)).text);
}
