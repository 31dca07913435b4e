#include "iterations.h"

#include "explain.h"
#include "loop_search.h"
#include "src/base/sort.h"

enum {
    LEAST_TIME_PART = 50, /* of the window, for another loop */
    MOST_TRIAL_STEPS = 3, /* one with no more work than so many main steps lies inside one */
};

/* A sequence's last calls come after its last launch, and before the next one. */
static int64_t next_launch(const struct timeline *timeline, struct bound last)
{
    size_t position = timeline_launched_from(timeline, 0, last.host + 1);
    return position == timeline->count
               ? last.device
               : min64(last.device,
                       timeline_launch_time(timeline, timeline_launched(timeline, position)));
}

static int64_t usual_operations(const struct bound *bounds, size_t count)
{
    OWNED int64_t *sizes = reallocate(NULL, count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = (int64_t)(bounds[i + 1].position - bounds[i].position);
    return select_percentile(sizes, count, 50);
}

static int64_t host_end(const struct timeline *timeline, const struct loop *loop)
{
    return loop->label.range ? ARRAY_LAST(&loop->bounds)->host
                             : next_launch(timeline, *ARRAY_LAST(&loop->bounds));
}

static void describe_main(struct iterations *iterations, const struct timeline *timeline,
                          const struct loop *loop, size_t warm_up)
{
    size_t count = loop_steps(loop) - warm_up;
    const struct bound *bounds = loop->bounds.items + warm_up;
    ARRAY_EACH (interval, &timeline->window.list)
        intervals_add(&iterations->steady, interval->start, interval->end);
    intervals_clip(&iterations->steady, bounds[0].device, bounds[count].device);
    if (iterations->steady.list.count == 0)
        return;
    iterations->count = count;
    for (size_t step = 0; step <= count; step++)
        *ARRAY_PUSH(&iterations->starts) = bounds[step].device;
    iterations->operations = usual_operations(bounds, count);
    iterations->median = loop_step_time(timeline, loop, warm_up, 50);
    iterations->p99 = loop_step_time(timeline, loop, warm_up, 99);
    iterations->worst = loop_step_time(timeline, loop, warm_up, 100);
    iterations->on_host = (struct interval){bounds[0].host, host_end(timeline, loop)};
    /* A sequence's last repeat ends with its GPU work, so the rest of that cycle is unknown. */
    size_t first = count >= FEWEST_TO_TRUST, end = loop->label.range ? count : count - 1;
    iterations->measured = end - first;
    iterations->measured_on_host = (struct interval){bounds[first].host, bounds[end].host};
    iterations->measured_on_device = (struct interval){bounds[first].device, bounds[end].device};
}

/* Adds the phase, and before it the time since the last one. Both are cut to the window. */
static void add_phase(struct iterations *iterations, const struct intervals *window,
                      struct phase phase)
{
    int64_t from = iterations->phases.count ? ARRAY_LAST(&iterations->phases)->span.end
                                            : window->list.items[0].start;
    phase.span = (struct interval){max64(from, phase.span.start),
                                   min64(phase.span.end, ARRAY_LAST(&window->list)->end)};
    int64_t until = min64(phase.span.start, ARRAY_LAST(&window->list)->end);
    if (from < until)
        *ARRAY_PUSH(&iterations->phases) = (struct phase){{from, until}};
    if (phase.span.start < phase.span.end)
        *ARRAY_PUSH(&iterations->phases) = phase;
    else
        array_deinit(&phase.starts);
}

static struct phase phase_of(const struct timeline *timeline, const struct loop *loop,
                             size_t warm_up, int64_t limit)
{
    struct phase phase = {{min64(limit, loop->bounds.items[warm_up].device),
                           min64(limit, ARRAY_LAST(&loop->bounds)->device)},
                          loop_steps(loop) - warm_up,
                          loop->label,
                          loop_step_time(timeline, loop, warm_up, 50),
                          warm_up,
                          intervals_overlap(&timeline->window, loop->bounds.items[0].device,
                                            loop->bounds.items[warm_up].device)};
    for (size_t step = warm_up; step < loop_steps(loop); step++)
        *ARRAY_PUSH(&phase.starts) = loop->bounds.items[step].host;
    *ARRAY_PUSH(&phase.starts) = host_end(timeline, loop);
    return phase;
}

/* A sure loop is listed however short it is, so that the gate judges it. */
static bool is_worth_listing(const struct iterations *iterations, const struct timeline *timeline,
                             const struct loop *loop)
{
    struct region region = loop_region(loop);
    return loop_is_plausible(timeline, loop) &&
           (loop_is_sure(loop) ||
            (loop_span(timeline, loop) >= intervals_length(&timeline->window) / LEAST_TIME_PART &&
             (int64_t)(region.end - region.first) > MOST_TRIAL_STEPS * iterations->operations));
}

static void list_phases(struct iterations *iterations, const struct timeline *timeline,
                        const struct loops *loops)
{
    for (size_t i = 0; iterations->count && loops->main && i < loops->all.count; i++) {
        const struct loop *loop = &loops->all.items[i];
        struct interval steady = {iterations->steady.list.items[0].start,
                                  ARRAY_LAST(&iterations->steady.list)->end};
        if (loop == loops->main) {
            struct phase phase =
                phase_of(timeline, loop, loop_steps(loop) - iterations->count, INT64_MAX);
            phase.span = steady;
            add_phase(iterations, &timeline->window, phase);
            iterations->main_phase = iterations->phases.count - 1;
        } else if (is_worth_listing(iterations, timeline, loop)) {
            add_phase(iterations, &timeline->window,
                      phase_of(timeline, loop, loop_warm_up(timeline, loop),
                               loop < loops->main ? steady.start : INT64_MAX));
        }
    }
    add_phase(iterations, &timeline->window, (struct phase){{INT64_MAX, INT64_MAX}});
    /* Work that takes no time makes a window of no length. */
    if (!iterations->phases.count)
        *ARRAY_PUSH(&iterations->phases) = (struct phase){timeline->window.list.items[0]};
}

void iterations_find(struct iterations *iterations, struct timeline *timeline,
                     struct step_request request, struct result *result)
{
    const struct window_options *window = request.window;
    bool is_chosen = window->range || window->from >= 0 || window->to >= 0;
    *iterations = (struct iterations){.widening = NO_WIDENING};
    CLEANUP(loops_deinit) struct loops loops = {0};
    if (window->step)
        step_option_find(request.option, timeline, ARRAY_PUSH(&loops.all));
    else if (request.finder)
        request.finder(timeline, is_chosen, ARRAY_PUSH(&loops.all));
    else
        loops_find(&loops, timeline, is_chosen, result);
    if (!window->step && request.awaited)
        loops_prefer_batches(&loops, timeline, request.awaited);
    if ((window->step || request.finder) && loop_steps(loops.all.items))
        loops.main = loops.all.items;
    if (loops.main && !request.finder)
        iterations->widening = loop_widen_window(timeline, window, loops.main);
    if (loops.main)
        describe_main(iterations, timeline, loops.main,
                      request.finder && !window->step ? 0 : loop_warm_up(timeline, loops.main));
    if (loops.main && iterations->count && !request.finder)
        iterations->widening.outside = max64(
            iterations->widening.outside,
            loop_idle_outside(timeline, loops.main, loop_steps(loops.main) - iterations->count));
    if (window->steady && iterations->count) {
        intervals_clip(&timeline->window, iterations->steady.list.items[0].start,
                       ARRAY_LAST(&iterations->steady.list)->end);
        timeline_index_window(timeline);
    }
    list_phases(iterations, timeline, &loops);
    explain_choice(&loops, timeline, iterations->count, result);
}

void iterations_deinit(struct iterations *iterations)
{
    intervals_deinit(&iterations->steady);
    array_deinit(&iterations->starts);
    ARRAY_EACH (phase, &iterations->phases)
        array_deinit(&phase->starts);
    array_deinit(&iterations->phases);
}

bool iterations_meet_in(const struct iterations *iterations, int64_t start, int64_t end)
{
    size_t next = 1;
    SKIP_WHILE(next, iterations->count, iterations->starts.items[at] < start);
    return next < iterations->count && iterations->starts.items[next] <= end;
}

size_t iterations_phase_at(const struct iterations *iterations, int64_t time)
{
    size_t low = 0;
    SKIP_WHILE(low, iterations->phases.count - 1, iterations->phases.items[at].span.end <= time);
    return low;
}
