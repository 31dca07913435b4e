/* The gate on seeded pairs of runs: the same program must pass, and a planted fault must fail. */
#include <math.h>

#include "gate_runs.h"
#include "tests/unit/unit.h"

enum { SEEDS = 4000 };

/* How a run differs from its baseline. */
enum change { SAME_STEPS, OTHER_STEPS, OTHER_STEPS_AND_INPUT };

/* A program and its baseline, and the program after harmless changes. */
struct pair {
    uint64_t number, seed;
    struct script script;
    struct settings settings;
    struct runs baseline;
};

static void pair_init(struct pair *pair, uint64_t number, enum evidence evidence)
{
    *pair = (struct pair){number, number * UINT64_C(0x9e3779b97f4a7c15)};
    script_generate(&pair->script, &pair->seed);
    pair->script.evidence = evidence;
    pair->settings = settings_draw(&pair->seed);
    record(&pair->script, pair->settings, &pair->baseline);
    runs_close(&pair->baseline);
    script_refactor(&pair->script, &pair->seed);
}

static void pair_deinit(struct pair *pair)
{
    runs_deinit(&pair->baseline);
}

static struct settings vary(struct pair *pair, enum change change)
{
    struct settings settings = settings_draw(&pair->seed);
    if (change == SAME_STEPS)
        memcpy(settings.steps, pair->settings.steps, sizeof settings.steps);
    settings.input = change == OTHER_STEPS_AND_INPUT ? settings.input : pair->settings.input;
    return settings;
}

static void check(const struct pair *pair, struct settings settings, struct verdict *verdict)
{
    CLEANUP(runs_deinit) struct runs runs = {0};
    record(&pair->script, settings, &runs);
    runs_close(&runs);
    verdict->explains = getenv("GPUGAP_EXPLAIN");
    run_gate(&runs, &pair->baseline, "", verdict);
    ARRAY_EACH (explanation, &verdict->explanations)
        print_message("    %s\n", *explanation);
}

static bool raises_alarm(const struct pair *pair, struct settings settings)
{
    CLEANUP(verdict_deinit) struct verdict verdict = {0};
    check(pair, settings, &verdict);
    if (verdict.outcome != OUTCOME_PASSED)
        print_message("seed %d: false alarm: %s: %s\n", (int)pair->number,
                      verdict.checks.items->rule, verdict.checks.items->message);
    return verdict.outcome != OUTCOME_PASSED;
}

static bool parts_calls(const struct statement *statement)
{
    return statement->kind < SYNC && !statement->is_added && statement->block < PERIODIC;
}

/*
 * No trace tells which of two like calls is the new one, unless neither has moved, and launches
 * that the baseline makes in every step lie between them both ways round the loop.
 */
static bool is_alike(const struct script *script, int planted, int64_t line)
{
    const struct statement *all = script->statements;
    int named = 0, between = 0, around = 0;
    while (named < script->count && script_line(script, named) != line)
        named++;
    if (named == script->count || all[named].kind != all[planted].kind)
        return false;
    for (int at = 0; at < script->count; at++) {
        bool is_between = (at > named) != (at > planted);
        between += is_between && all[at].kind < SYNC && !all[at].is_added;
        around += !is_between && parts_calls(&all[at]) && all[at].block != SET_UP &&
                  all[at].loop == all[planted].loop;
    }
    return all[named].is_moved || !between || (!around && all[named].loop == all[planted].loop);
}

enum catch {
    MISSED,
    CAUGHT_ELSEWHERE,
    CAUGHT_AT_ITS_TWIN,
    CAUGHT_AS_ONE_OF_TWO,
    CAUGHT_AT_ITS_LINE,
    CATCH_COUNT
};

static enum catch try_to_catch(const struct pair *pair, struct settings settings)
{
    const struct script *script = &pair->script;
    CLEANUP(verdict_deinit) struct verdict verdict = {0};
    check(pair, settings, &verdict);
    if (verdict.outcome != OUTCOME_FAILED)
        return MISSED;
    int planted = 0;
    while (!script->statements[planted].is_planted)
        planted++;
    const struct check *first = verdict.checks.items;
    int64_t line = first->culprits.count ? first->culprits.items->place.line : 0;
    bool is_second =
        first->culprits.count > 1 &&
        (first->culprits.items[1].is_other || script->statements[planted].kind == GRAPH) &&
        first->culprits.items[1].place.line == script_line(script, planted);
    return line == script_line(script, planted) ? CAUGHT_AT_ITS_LINE
           : is_second                          ? CAUGHT_AS_ONE_OF_TWO
           : is_alike(script, planted, line)    ? CAUGHT_AT_ITS_TWIN
                                                : CAUGHT_ELSEWHERE;
}

struct score {
    size_t pairs, false_alarms, graphs, catches[CATCH_COUNT];
};

static struct score score_pairs(enum evidence evidence, enum change change)
{
    static const char *const evidences[] = {"no stacks", "calls' stacks", "all stacks"},
                             *const changes[] = {"equal steps", "other steps",
                                                 "other steps and input"};
    struct score score = {seed_count(SEEDS)};
    for (uint64_t number = first_seed(); number < first_seed() + score.pairs; number++) {
        CLEANUP(pair_deinit) struct pair pair;
        pair_init(&pair, number, evidence);
        score.false_alarms += raises_alarm(&pair, vary(&pair, change));
        bool loses_graph = number % 4 == 3 && script_lose_graph(&pair.script);
        struct settings settings = vary(&pair, change);
        if (!loses_graph)
            script_plant_call(&pair.script, settings, SYNC + number % 3, 1, &pair.seed);
        enum catch catch = try_to_catch(&pair, settings);
        if (catch == MISSED)
            print_message("seed %d: the planted %s was missed\n", (int)number,
                          loses_graph ? "loss of a graph" : "call");
        score.catches[catch]++;
        score.graphs += loses_graph;
    }
    print_message(
        "%zu pairs, %s, %s: %zu false alarms. Of the planted faults, %zu of them lost graphs: %zu "
        "at their line, %zu as the second of two, %zu at a like call beside it, %zu caught with no "
        "right line, %zu missed.\n",
        score.pairs, evidences[evidence], changes[change], score.false_alarms, score.graphs,
        score.catches[CAUGHT_AT_ITS_LINE], score.catches[CAUGHT_AS_ONE_OF_TWO],
        score.catches[CAUGHT_AT_ITS_TWIN], score.catches[CAUGHT_ELSEWHERE], score.catches[MISSED]);
    return score;
}

/* A count that comes at that rate strays by its square root, so a short test allows twice that. */
static void assert_rate_under(size_t count, size_t pairs, double percent)
{
    double expected = (double)pairs * percent / 100;
    assert_true((double)count <= expected + (pairs < SEEDS ? 2 * sqrt(expected) : 0));
}

/* A periodic call that comes three times passes as a stray if one of them is at the loop's edge. */
TEST(with_equal_steps_there_is_no_false_alarm_and_hardly_a_miss)
{
    struct score score = score_pairs(ALL_STACKS, SAME_STEPS);
    assert_int_equal(score.false_alarms, 0);
    assert_rate_under(score.catches[MISSED], score.pairs, 0.05);
    assert_rate_under(score.catches[CAUGHT_ELSEWHERE], score.pairs, 1);
    assert_true(score.graphs >= score.pairs / 20);
}

/* The limits are percentages, a little over the rates in tests/bench/README.md. */
static void assert_rates(enum evidence evidence, enum change change, double alarms, double misses)
{
    struct score score = score_pairs(evidence, change);
    assert_rate_under(score.false_alarms, score.pairs, alarms);
    assert_rate_under(score.catches[MISSED], score.pairs, misses);
}

TEST(with_other_steps_errors_are_under_half_a_percent)
{
    assert_rates(ALL_STACKS, OTHER_STEPS, 0.2, 0.1);
    assert_rates(ALL_STACKS, OTHER_STEPS_AND_INPUT, 0.5, 0.2);
}

TEST(with_stacks_only_at_calls_errors_are_few)
{
    assert_rates(CALL_STACKS, SAME_STEPS, 0.2, 0.5);
    assert_rates(CALL_STACKS, OTHER_STEPS, 1.5, 0.5);
    assert_rates(CALL_STACKS, OTHER_STEPS_AND_INPUT, 2, 0.5);
}

TEST(without_stacks_errors_are_few)
{
    assert_rates(NO_STACKS, SAME_STEPS, 0.3, 2);
    assert_rates(NO_STACKS, OTHER_STEPS_AND_INPUT, 2.5, 12);
}

/* Both sides run 200 steps of each loop. */
TEST(a_new_call_that_comes_three_times_is_caught)
{
    enum { STEPS = 200 };
    static const int periods[] = {10, 25, 50, 66};
    for (uint64_t number = first_seed(); number < first_seed() + seed_count(SEEDS) / 4; number++) {
        CLEANUP(pair_deinit) struct pair pair = {number, number * UINT64_C(0x9e3779b97f4a7c15)};
        script_generate(&pair.script, &pair.seed);
        pair.settings = (struct settings){{STEPS, STEPS, STEPS}, number, number};
        record(&pair.script, pair.settings, &pair.baseline);
        runs_close(&pair.baseline);
        script_plant_call(&pair.script, pair.settings, SYNC + number % 3,
                          periods[number % COUNT_OF(periods)], &pair.seed);
        assert_int_not_equal(try_to_catch(&pair, vary(&pair, SAME_STEPS)), MISSED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_equal_steps_there_is_no_false_alarm_and_hardly_a_miss),
        cmocka_unit_test(with_other_steps_errors_are_under_half_a_percent),
        cmocka_unit_test(with_stacks_only_at_calls_errors_are_few),
        cmocka_unit_test(without_stacks_errors_are_few),
        cmocka_unit_test(a_new_call_that_comes_three_times_is_caught),
    };
    return RUN_TESTS(tests);
}
