/* Which loop `watch` takes for the usual one, over more time than a recorded test could take. */
#include "src/base/units.h"
#include "src/cli/watch/alarms.h"
#include "unit.h"

#define MINUTE (60 * SECOND)

struct loop {
    int64_t line, operations, step;
};

static const struct loop training = {10, 300, 60 * MILLISECOND};

/* Judges the next stretch, in which one step may have `extra` GPU work. */
static bool raises_alarm(struct watch_memory *memory, struct loop loop, int64_t time, int64_t extra)
{
    CLEANUP(trace_deinit) struct trace trace;
    trace_init(&trace);
    trace.facts.origin = memory->checked_at;
    memory->checked_at += time;
    *ARRAY_PUSH(&trace.processes) = (struct process){.pid = 1};
    struct phase_result phase = {.end_ns = time};
    struct slow_site site = {SLOW_MORE_WORK, "", "", "gemm",
                             place_at((struct source_line){"", 0, ""})};
    struct slow_step slow = {50, 50 * loop.step, loop.step + extra, extra};
    struct device_result device = {
        .iterations = {time / loop.step, "",
                       place_at((struct source_line){"train.py", loop.line, ""}),
                       .operations = loop.operations, .span_ns = time, .median_ns = loop.step},
        .phases = {.items = &phase, .count = 1},
        .slow_steps = {.sites.all = {.items = &site, .count = 1},
                       .slowest = {.items = &slow, .count = extra > 0}}};
    struct result result = {.devices = {.items = &device, .count = 1}};
    struct alarm alarm = {0};
    alarm_raise(&alarm, &(struct stretch_facts){&trace, &result, memory->checked_at, true},
                &(struct thresholds){.factor = 2, .silence = MINUTE, .most_saves = 10}, memory);
    bool is_raised = alarm.words.length > 0;
    text_deinit(&alarm.words);
    return is_raised;
}

/* Trains for hours, runs `then` for that time, and has a step with 8 s more work. */
static bool is_told_after(struct loop then, int64_t time)
{
    struct watch_memory memory = {0};
    for (int minute = 0; minute < 300; minute++)
        assert_false(raises_alarm(&memory, training, MINUTE, 0));
    assert_false(raises_alarm(&memory, then, time, 0));
    return raises_alarm(&memory, then, MINUTE, 8 * SECOND);
}

TEST(more_work_in_the_usual_loop_is_told_although_its_steps_vary)
{
    assert_true(is_told_after((struct loop){10, 250, 70 * MILLISECOND}, MINUTE));
    assert_true(is_told_after((struct loop){0, 300, 60 * MILLISECOND}, MINUTE));
}

TEST(training_is_no_slow_step_of_an_evaluation_even_if_they_share_a_line)
{
    assert_false(is_told_after((struct loop){20, 300, 60 * MILLISECOND}, MINUTE));
    assert_false(is_told_after((struct loop){10, 100, 60 * MILLISECOND}, MINUTE));
    assert_false(is_told_after((struct loop){10, 300, 20 * MILLISECOND}, MINUTE));
}

TEST(a_loop_that_has_taken_over_soon_is_the_usual_one)
{
    assert_true(is_told_after((struct loop){20, 300, 60 * MILLISECOND}, 11 * MINUTE));
    assert_true(is_told_after((struct loop){10, 600, 120 * MILLISECOND}, 11 * MINUTE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_work_in_the_usual_loop_is_told_although_its_steps_vary),
        cmocka_unit_test(training_is_no_slow_step_of_an_evaluation_even_if_they_share_a_line),
        cmocka_unit_test(a_loop_that_has_taken_over_soon_is_the_usual_one),
    };
    return RUN_TESTS(tests);
}
