/* The replay's savings, against programs that are simulated with and without each fix. */
#include <stdio.h>

#include "analyzers/analyze.h"
#include "recorder.h"
#include "rewrites.h"
#include "tests/unit/unit.h"

/* GPUGAP_SEEDS asks for more. */
enum { SEEDS = 1000 };

struct specimen {
    uint64_t seed;
    struct program program;
    struct timings timings;
    struct trace trace;
    struct result result;
};

/*
 * The second thread stops before the first does, so that the first's loop reaches the window's
 * end.
 */
static void shorten_second_thread(struct specimen *specimen)
{
    size_t *count = &specimen->program.threads[1].code.count;
    int64_t end = specimen->timings.of[0][specimen->program.threads[0].code.count - 1].call_end;
    while (*count && max64(specimen->timings.of[1][*count - 1].call_end,
                           specimen->timings.of[1][*count - 1].work_end) > end - end / 5)
        --*count;
    timings_deinit(&specimen->timings);
    simulate(&specimen->program, &specimen->timings);
}

static void specimen_init(struct specimen *specimen, uint64_t seed)
{
    specimen->seed = seed;
    program_generate(seed, &specimen->program);
    simulate(&specimen->program, &specimen->timings);
    if (specimen->program.threads[1].code.count)
        shorten_second_thread(specimen);
    record_run(&specimen->program, &specimen->timings, &specimen->trace);
    result_init(&specimen->result);
    assert_null(
        analyze(&specimen->trace, &(struct analysis_options)ANALYSIS_DEFAULTS, &specimen->result));
}

static void specimen_deinit(struct specimen *specimen)
{
    program_deinit(&specimen->program);
    timings_deinit(&specimen->timings);
    trace_deinit(&specimen->trace);
    result_deinit(&specimen->result);
}

/* Where a finding's fix is made, and what its saving is a share of. */
struct stretch {
    struct calls calls;
    int64_t work_from;
};

static const struct stretch everywhere = {{0, INT64_MAX}, 0};

static bool starts_too_soon(const struct specimen *specimen, const struct timings *fixed,
                            struct stretch extent)
{
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        for (size_t i = 0; i < specimen->program.threads[thread].code.count; i++)
            if (has_work(&specimen->program.threads[thread].code.items[i]) &&
                specimen->timings.of[thread][i].call_start >= extent.calls.from &&
                fixed->of[thread][i].work_start < extent.work_from)
                return true;
    return false;
}

/*
 * What the fixes, which end in "", truly save. UNJUDGED if one has no rewrite, or if work then runs
 * before the iterations' time on the GPU begins, as it can beside another thread's long queue.
 */
#define UNJUDGED INT64_MIN
static int64_t true_saving(const struct specimen *specimen, const char *const *fixes,
                           struct stretch extent)
{
    CLEANUP(program_deinit) struct program fixed;
    program_copy(&specimen->program, &fixed);
    for (; **fixes; fixes++)
        if (!program_rewrite(&fixed, *fixes, &specimen->timings, extent.calls))
            return UNJUDGED;
    CLEANUP(timings_deinit) struct timings timings;
    simulate(&fixed, &timings);
    return starts_too_soon(specimen, &timings, extent) ? UNJUDGED
                                                       : specimen->timings.end - timings.end;
}

/* The two forms of remove-sync have one id. */
static const char *rewrite_for(const struct finding *finding)
{
    return strcmp(finding->title, "Read results back less often") == 0 ? "read-backs"
                                                                       : finding->fix;
}

static const struct finding *finding_before(const struct result *result,
                                            const struct finding *finding)
{
    ARRAY_EACH (other, &result->findings)
        if (other != finding && strcmp(other->fix, finding->after) == 0 &&
            other->recurring == finding->recurring)
            return other;
    return NULL;
}

/* A saving in the iterations is the whole run's only if they end the window. */
static int64_t truth_of(const struct specimen *specimen, const struct finding *finding)
{
    const struct device_result *device = specimen->result.devices.items;
    const struct iteration_summary *loop = &device->iterations;
    struct stretch extent = everywhere;
    bool is_apart = finding_is_of_iterations(&specimen->result, finding) &&
                    device->window_ns - loop->span_ns >= device->window_ns / 50;
    if (is_apart || finding->without_steps) {
        if (!loop->range[0] || loop->startup_ns + loop->span_ns < device->window_ns)
            return UNJUDGED;
        int64_t start = ARRAY_LAST(&specimen->trace.ranges)[1 - loop->count].start;
        extent = is_apart
                     ? (struct stretch){{start, INT64_MAX}, device->start_ns + loop->startup_ns}
                     : (struct stretch){{0, start}, 0};
    }
    const struct finding *earlier = finding_before(&specimen->result, finding);
    const char *before = earlier ? rewrite_for(earlier) : finding->after;
    int64_t both =
        true_saving(specimen, (const char *const[]){rewrite_for(finding), before, ""}, extent);
    int64_t first = true_saving(specimen, (const char *const[]){before, ""}, extent);
    /* Two forms of one fix share a gain. If the first's part is a bound, so is only their sum. */
    if (first != UNJUDGED && earlier && earlier->basis == BASIS_BOUND &&
        strcmp(earlier->fix, finding->fix) == 0)
        first = max64(first, earlier->saving_ns);
    return both == UNJUDGED || first == UNJUDGED ? UNJUDGED : both - first;
}

struct verdicts {
    const char *fix;
    size_t judged[BASIS_COUNT];
    double worst, looseness;
};

struct court {
    TABLE(struct verdicts) by_fix;
    size_t unjudged, wrong, missed, large, full_queues, crowded, threaded;
};

static void judge_finding(struct court *court, const struct specimen *specimen,
                          const struct finding *finding)
{
    const struct device_result *device = specimen->result.devices.items;
    int64_t truth = truth_of(specimen, finding);
    court->unjudged += truth == UNJUDGED;
    if (truth == UNJUDGED)
        return;
    struct verdicts *verdicts = TABLE_ROW(&court->by_fix, &finding->fix);
    double error = (double)(finding->saving_ns - truth) / (double)device->window_ns;
    bool is_right = finding->basis == BASIS_BOUND ? error >= 0 : error >= -0.01 && error <= 0.01;
    verdicts->judged[finding->basis]++;
    if (finding->basis == BASIS_BOUND)
        verdicts->looseness += error;
    else if (error * error > verdicts->worst * verdicts->worst)
        verdicts->worst = error;
    court->wrong += !is_right;
    if (!is_right)
        print_error("seed %d: %s (%s) is off by %.3f%% of the window\n", (int)specimen->seed,
                    finding->title, basis_names[finding->basis], 100 * error);
}

/* Saying nothing is never wrong, so a fix that saves a fifth must also bring some finding. */
static void judge_silence(struct court *court, const struct specimen *specimen)
{
    static const char *const fixes[] = {"reuse-allocation", "read-backs",        "pin-memory",
                                        "cache-query",      "overlap-host-work", "move-callback"};
    const struct device_result *device = specimen->result.devices.items;
    for (size_t i = 0; i < COUNT_OF(fixes); i++)
        if (true_saving(specimen, (const char *const[]){fixes[i], ""}, everywhere) >
            device->window_ns / 5) {
            court->large++;
            court->missed += specimen->result.findings.count == 0;
            if (specimen->result.findings.count == 0)
                print_message("seed %d: %s was missed\n", (int)specimen->seed, fixes[i]);
            return;
        }
}

static void print_verdicts(const struct court *court)
{
    ARRAY_EACH (verdicts, &court->by_fix) {
        size_t bounds = verdicts->judged[BASIS_BOUND];
        print_message(
            "%-18s %4zu replayed, the worst off by %5.2f%%; %4zu bounds, %4.1f%% over on average\n",
            verdicts->fix, verdicts->judged[BASIS_REPLAY], 100 * verdicts->worst, bounds,
            bounds ? 100 * verdicts->looseness / (double)bounds : 0);
    }
    print_message(
        "%zu findings were not judged. %zu of %zu programs with a large saving got none.\n",
        court->unjudged, court->missed, court->large);
    print_message("%zu had two threads, %zu lacked room, %zu filled a queue.\n", court->threaded,
                  court->crowded, court->full_queues);
}

TEST(a_replayed_saving_is_the_true_one_and_a_bound_is_never_under_it)
{
    const char *asked = getenv("GPUGAP_SEEDS");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : SEEDS;
    CLEANUP(table_deinit) struct court court = {0};
    for (uint64_t seed = 0; seed < seeds; seed++) {
        CLEANUP(specimen_deinit) struct specimen specimen;
        specimen_init(&specimen, seed);
        ARRAY_EACH (finding, &specimen.result.findings)
            judge_finding(&court, &specimen, finding);
        judge_silence(&court, &specimen);
        court.full_queues += specimen.timings.queue_filled;
        court.crowded += specimen.timings.lacked_room;
        court.threaded += specimen.program.threads[1].code.count > 0;
    }
    print_verdicts(&court);
    assert_int_equal(court.wrong, 0);
    assert_true(court.missed * 200 <= court.large);
    assert_true(court.full_queues && court.crowded && court.threaded);

    /* Calling everything a bound, or a very loose one, would pass too. */
    size_t judged[BASIS_COUNT] = {0};
    double looseness = 0;
    ARRAY_EACH (verdicts, &court.by_fix) {
        judged[BASIS_REPLAY] += verdicts->judged[BASIS_REPLAY];
        judged[BASIS_BOUND] += verdicts->judged[BASIS_BOUND];
        looseness += verdicts->looseness;
    }
    assert_true(judged[BASIS_REPLAY] >= seeds * 2 / 5 && court.unjudged < judged[BASIS_REPLAY] / 2);
    assert_true(looseness < 0.08 * (double)judged[BASIS_BOUND]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replayed_saving_is_the_true_one_and_a_bound_is_never_under_it),
    };
    return RUN_TESTS(tests);
}
