#include "ranges.h"

#include <math.h>

#include "measured.h"

/* The parts of an untraced time's uncertainty, as shares of what each is about. */
#define OF_TRACING 0.6            /* the prices come from another host, and leave some costs out */
#define OF_HOST_TIME 0.1          /* two runs' host code differs so much */
#define OF_KERNEL_TIME 0.025      /* tracing changes the GPU's own times */
#define FOR_OPERATION MICROSECOND /* in both directions, which only short steps feel */

/* The driver stages most copies on the host, so those count with its code. */
static int64_t run_to_run(const struct device_result *device, bool of_steps)
{
    struct told_time told = told_time_of(device, of_steps);
    double computing =
        (double)(told.length - told.idle) * (1 - share_of(device->copy_only_ns, device->busy_ns));
    return (int64_t)(OF_HOST_TIME * ((double)told.length - computing) + OF_KERNEL_TIME * computing);
}

static int64_t uncertainty_of(const struct device_result *device, bool of_steps)
{
    struct told_time told = told_time_of(device, of_steps);
    int64_t operations =
        of_steps ? device->iterations.operations * device->iterations.count : device->operations;
    return (int64_t)(OF_TRACING * (double)told.tracing) + run_to_run(device, of_steps) +
           min64(operations * FOR_OPERATION, told.idle / 4);
}

double report_tracing(const struct decisions *decisions, struct device_result *device)
{
    if (!tracing_is_priced(decisions->model->trace))
        return 1;
    struct iteration_summary *steps = &device->iterations;
    int64_t in_window = decisions->outcomes[WHOLE_WINDOW].tracing,
            in_steps = decisions->outcomes[ITERATIONS].tracing;
    /* Steps that nearly fill the window have no replay of their own. */
    if (decisions->scope_count == 1)
        in_steps = (int64_t)(share_of(steps->idle_ns, device->idle_ns) * (double)in_window);
    device->tracing_basis = "estimated";
    device->tracing_ns = max64(in_window, in_steps);
    device->tracing_uncertainty_ns = uncertainty_of(device, false);
    if (!steps->count)
        return 1;
    steps->tracing_ns = in_steps;
    struct told_time estimate = told_time_of(device, true);
    steps->tracing_uncertainty_ns = uncertainty_of(device, true);
    int64_t measured =
        (int64_t)fmin(measured_pace(decisions->model) * (double)steps->span_ns, (double)TIME_LIMIT);
    if (measured <= 0)
        return 1;
    device->tracing_basis = TRACING_MEASURED;
    steps->tracing_ns = steps->span_ns - measured == -1 ? 0 : steps->span_ns - measured;
    device->tracing_ns = max64(0, device->tracing_ns + steps->tracing_ns - in_steps);
    steps->tracing_uncertainty_ns = run_to_run(device, true);
    return share_of(measured, estimate.length);
}

static const struct yield exact = {90, 125}, bounded = {75, 105}, open_ended = {25, 100};

/* Of the uncertainty of a step, and of what the tracer added to a saving. */
#define OF_STEP 0.6
#define OF_DISCOUNT 0.25

static struct yield yield_of(const struct decision *decision, const struct fix *fix)
{
    if (fix->bound || decision->untraced.is_unpaced ||
        (fix->is_open_ended && fix->is_open_ended(decision->trial)))
        return open_ended;
    return fix->yield.most ? fix->yield : decision->untraced.gain.is_bound ? bounded : exact;
}

static bool are_one_piece_of_work(const struct place *a, const struct place *b)
{
    bool same_line = source_lines_match(a->own, b->own);
    return (a->package[0] && strcmp(a->package, b->package) == 0 &&
            (!same_line || strcmp(a->function, b->function) == 0)) ||
           (a == b || (!same_line && strcmp(a->own.function, b->own.function) == 0));
}

/* Host time may have several causes, and the advice is about that of its first line. */
static double share_of_first_cause(const struct finding *finding)
{
    int64_t first = 0, all = 0;
    ARRAY_EACH (site, &finding->sites) {
        all += site->idle_ns;
        first +=
            are_one_piece_of_work(&finding->sites.items[0].place, &site->place) ? site->idle_ns : 0;
    }
    return all ? share_of(first, all) : 1;
}

/* A fix of the host's can at best end the idle time, and a fix of copies the copying too. */
static double room_for(const struct trial *trial, struct told_time told, double uncertainty)
{
    if (trial->fix->concerns & ABOUT_BOTTLENECK)
        return (double)told.idle;
    if (trial->fix->sees == CLASS(CALL_COPY))
        return (double)(told.idle + trial->scope->span.copy_only);
    return (double)told.length + OF_STEP * uncertainty;
}

/* The errors are independent, and so seldom all at their worst. */
void range_finding(const struct decision *decision, const struct fix *fix,
                   const struct device_result *device, struct finding *finding)
{
    const struct trial *trial = decision->trial;
    const struct gain *gain = &decision->untraced.gain;
    bool of_steps = trial_steps(trial) > 0;
    double length = (double)max64(1, told_time_of(device, of_steps).length),
           uncertainty = (double)max64(0, of_steps ? device->iterations.tracing_uncertainty_ns
                                                   : device->tracing_uncertainty_ns);
    double most = (double)TOLD_SAVING(finding), least = most * share_of(gain->expected, gain->told);
    if (trial_overlaps_streams(trial, finding->saving_ns))
        least = fmin(least, (double)(trial->scope->span.idle + trial->scope->span.copy_only));
    if (trial->fix->concerns & ABOUT_HOST_WORK)
        least *= share_of_first_cause(finding);
    double of_tracer =
        hypot(OF_STEP * most * uncertainty / length,
              OF_DISCOUNT *
                  fmax(0, (double)finding->saving_ns -
                              most * ((double)(told_time_of(device, of_steps).tracing) + length) /
                                  length));
    struct yield yield = yield_of(decision, fix);
    /* The more of the step goes, the less room there is to be wrong, if most of it is sure. */
    double room = yield.least < 50 ? 1 : 1 - fmin(1, most / length) / 2;
    finding->saving_low_ns =
        (int64_t)fmax(0, least - hypot(least * room * (1 - yield.least / 100.0),
                                       of_tracer * least / fmax(1, most)));
    finding->saving_high_ns =
        (int64_t)fmin(most + hypot(most * room * (yield.most / 100.0 - 1), of_tracer),
                      fmax(most, room_for(trial, told_time_of(device, of_steps), uncertainty)));
    if (finding->untraced_saving_ns >= 0)
        finding->untraced_uncertainty_ns = (int64_t)of_tracer;
}
