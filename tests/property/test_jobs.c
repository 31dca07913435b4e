/* Who is late in a job, why, and what mending it saves: against jobs simulated with and without it.
 */
#include <math.h>

#include "analyzers/analyze.h"
#include "analyzers/job/job.h"
#include "job_recorder.h"
#include "reports/report_words.h"
#include "tests/unit/unit.h"

/* GPUGAP_SEEDS asks for more, and GPUGAP_FIRST_SEED for others. With one seed, its report is shown.
 */
enum { SEEDS = 1000 };

/* A fault that costs less of the step is harmless, as a stall is that the queue hides. */
#define LEAST_COST 0.05

struct specimen {
    struct job_plan plan;
    int64_t step, saving;
    int untraced; /* a rank, or -1 */
    struct result result;
};

static void add_rank(struct specimen *specimen, const struct job_program *program,
                     const struct job_timings *timings, int rank, struct rank_view view)
{
    CLEANUP(trace_deinit) struct trace trace;
    CLEANUP(result_deinit) struct result part;
    record_rank(program, timings, rank, view, &trace);
    result_init(&part);
    assert_null(analyze(&trace, &(struct analysis_options)ANALYSIS_DEFAULTS, &part));
    result_merge(&specimen->result, &part);
}

/* Half have clocks up to 4 s apart, a quarter start apart, a fifth lose a kernel, a sixth a rank.
 */
static void record_job(struct specimen *specimen, const struct job_program *program,
                       const struct job_timings *timings)
{
    const struct job_plan *plan = &specimen->plan;
    uint64_t seed = plan->seed ^ 0x5bd1e995;
    bool has_groups = plan->shape != SHAPE_DATA && plan->shape != SHAPE_OVERLAPPED;
    struct rank_view view = {(enum detail)draw(&seed, has_groups ? DETAIL_NONE : DETAIL_COUNT),
                             .has_events = draw(&seed, 3) > 0};
    bool clocks_differ = draw(&seed, 2), starts_differ = !draw(&seed, 4);
    int loser = draw(&seed, 5) ? -1 : (int)draw(&seed, plan->ranks);
    specimen->untraced = draw(&seed, 6) || plan->ranks < 4 ? -1 : (int)draw(&seed, plan->ranks);
    for (int rank = 0; rank < plan->ranks; rank++) {
        view.clock = SECOND + (clocks_differ ? draw(&seed, 2 * SECOND) * 2 : 0);
        view.first_step = starts_differ ? (int)draw(&seed, 3) : 0;
        view.lost_step = rank == loser ? 3 + (int)draw(&seed, plan->steps - 4) : -1;
        if (rank != specimen->untraced)
            add_rank(specimen, program, timings, rank, view);
    }
}

static void specimen_init(struct specimen *specimen, uint64_t seed)
{
    specimen->plan = job_plan_draw(seed);
    CLEANUP(job_program_deinit) struct job_program program, mended;
    CLEANUP(job_timings_deinit) struct job_timings timings, mended_timings;
    job_program_write(specimen->plan, false, &program);
    job_program_write(specimen->plan, true, &mended);
    simulate_job(&program, &timings);
    simulate_job(&mended, &mended_timings);
    specimen->step = timings.step;
    specimen->saving = timings.step - mended_timings.step;
    result_init(&specimen->result);
    record_job(specimen, &program, &timings);
    job_analyze(&specimen->result);
}

static void specimen_deinit(struct specimen *specimen)
{
    result_deinit(&specimen->result);
}

static bool names_fault(const struct finding *finding, enum fault fault)
{
    return finding->job_saving_ns > 0 &&
           (fault == FAULT_GPU ? strcmp(finding->fix, "balance-ranks") == 0
                               : finding->sites.count &&
                                     strcmp(finding->sites.items[0].place.range, STALL_RANGE) == 0);
}

static const struct finding *finding_of(const struct specimen *specimen)
{
    ARRAY_EACH (finding, &specimen->result.findings)
        if (names_fault(finding, specimen->plan.fault))
            return finding;
    return NULL;
}

/* It names a straggler, or a fix that only some of the traced ranks must make. */
static bool blames_somebody(const struct specimen *specimen)
{
    const struct result *result = &specimen->result;
    ARRAY_EACH (finding, &result->findings)
        if (finding->job_saving_ns > 0 && finding->ranks.count < result->devices.count)
            return true;
    return result->straggler.device >= 0;
}

/* A stall that moves must be one finding on several ranks, and no straggler. */
static bool is_right(const struct specimen *specimen, const struct finding *finding)
{
    const struct result *result = &specimen->result;
    if (!finding || !result->job.late.count)
        return false;
    if (specimen->plan.fault == FAULT_MOVING)
        return finding->ranks.count > 1;
    int64_t straggler = result->straggler.device, culprit = specimen->plan.culprit;
    return finding->ranks.count == 1 && finding->ranks.items[0] == culprit &&
           result->job.late.items[0].rank == culprit &&
           (straggler < 0 || result->devices.items[straggler].rank == culprit);
}

struct score {
    size_t faulty, wrong, balanced, untraced, blamed, blamed_for_untraced;
    ARRAY(int64_t) errors; /* in millionths of the step */
};

static void describe(const struct specimen *specimen, const char *what, double error)
{
    const struct job_plan *plan = &specimen->plan;
    print_message(
        "seed %d: %s %.1f%% (shape %d, fault %d on %d of %d ranks, %s, untraced %d, cost %.0f%%)\n",
        (int)plan->seed, what, 100 * error, plan->shape, plan->fault, plan->culprit, plan->ranks,
        plan->syncs ? "syncs" : "no sync", specimen->untraced,
        100 * share_of(specimen->saving, specimen->step));
}

/* A finding that is missing is off by the whole saving. */
static void judge(struct score *score, const struct specimen *specimen)
{
    const struct job_plan *plan = &specimen->plan;
    bool is_costly = share_of(specimen->saving, specimen->step) >= LEAST_COST;
    if (plan->fault == FAULT_NONE ||
        (is_costly && plan->fault != FAULT_MOVING && specimen->untraced == plan->culprit)) {
        bool blames = blames_somebody(specimen);
        *(plan->fault == FAULT_NONE ? &score->balanced : &score->untraced) += 1;
        *(plan->fault == FAULT_NONE ? &score->blamed : &score->blamed_for_untraced) += blames;
        if (blames)
            describe(specimen, "blames a rank", 0);
        return;
    }
    if (!is_costly)
        return;
    const struct finding *finding = finding_of(specimen);
    double error = ((finding ? share_of(finding->job_saving_ns, specimen->result.job.steps) : 0) -
                    (double)specimen->saving) /
                   (double)specimen->step;
    score->faulty++;
    score->wrong += !is_right(specimen, finding);
    *ARRAY_PUSH(&score->errors) = llround(fabs(error) * 1e6);
    if (!is_right(specimen, finding) || fabs(error) > 0.1)
        describe(specimen,
                 is_right(specimen, finding) ? "is off by"
                 : finding                   ? "has the wrong rank,"
                                             : "misses",
                 error);
}

static void print_report(const struct specimen *specimen)
{
    CLEANUP(document_deinit) struct document document = {0};
    describe_report(&document, &specimen->result, NULL, FIRST_SCREEN);
    document_write_text(&document, false, stdout);
    print_message("The true step is %s, and the true saving %s.\n",
                  format_time(specimen->step).text, format_time(specimen->saving).text);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *asked = getenv(name);
    return asked ? strtoull(asked, NULL, 10) : otherwise;
}

TEST(the_late_rank_its_cause_and_the_jobs_saving_are_the_true_ones)
{
    struct score score = {0};
    uint64_t first = setting("GPUGAP_FIRST_SEED", 0);
    for (uint64_t seed = first; seed < first + setting("GPUGAP_SEEDS", SEEDS); seed++) {
        CLEANUP(specimen_deinit) struct specimen specimen;
        specimen_init(&specimen, seed);
        judge(&score, &specimen);
        if (setting("GPUGAP_SEEDS", SEEDS) == 1)
            print_report(&specimen);
    }
    int64_t median = select_percentile(score.errors.items, score.errors.count, 50),
            high = select_percentile(score.errors.items, score.errors.count, 90);
    array_deinit(&score.errors);
    print_message("Of %zu faults, %zu got the wrong rank or cause. The saving is off by %.2f%% of "
                  "the step at the median, and %.2f%% at the 90th percentile.\n"
                  "A rank was blamed in %zu of %zu balanced jobs, and in %zu of %zu whose culprit "
                  "was not traced.\n",
                  score.faulty, score.wrong, (double)median / 1e4, (double)high / 1e4, score.blamed,
                  score.balanced, score.blamed_for_untraced, score.untraced);
    assert_true(score.faulty > 0 && score.wrong * 50 <= score.faulty);
    assert_true(median <= 10000 && high <= 50000);
    assert_int_equal(score.blamed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_late_rank_its_cause_and_the_jobs_saving_are_the_true_ones),
    };
    return RUN_TESTS(tests);
}
