#include "loop_calls.h"

#include <math.h>

struct placed_call {
    uint32_t group;
    int32_t phase, step; /* -1: no loop; the step before the counted ones */
    uint32_t after;      /* the type of the kernel before it, or NONE */
};

COMPARE(compare_placed, struct placed_call)
{
    ORDER_BY(a->group, b->group);
    ORDER_BY(a->phase, b->phase);
    ORDER_BY(a->step, b->step);
    return 0;
}

static struct placed_call place_in_loops(const struct tally *tally, int64_t time)
{
    const struct iterations *iterations = tally->iterations;
    ARRAY_EACH (phase, &iterations->phases) {
        if (!phase->steps || time < phase->starts.items[0] || time >= *ARRAY_LAST(&phase->starts))
            continue;
        int64_t begun = 0, steps = (int64_t)phase->steps;
        SKIP_WHILE(begun, steps, phase->starts.items[at] <= time);
        return (struct placed_call){.phase = (int32_t)(phase - iterations->phases.items),
                                    .step = (int32_t)(begun - 1 - edge_steps(steps))};
    }
    return (struct placed_call){.phase = -1};
}

static uint32_t kernel_before(const struct timeline *timeline, int64_t time)
{
    enum { MOST_COPIES = 16 }; /* to look past; a site among more is told by its line alone */
    size_t next = timeline_launched_from(timeline, 0, time);
    for (size_t back = 1; back <= next && back <= MOST_COPIES; back++) {
        const struct operation *operation = timeline_launched(timeline, next - back);
        if (operation_type(timeline->trace, operation)->kind == OP_KERNEL)
            return operation->type;
    }
    return NONE;
}

/* The calls share a group and a phase. */
static const char *usual_kernel(const struct trace *trace, const struct placed_call *calls,
                                size_t count, struct names *names)
{
    struct majority kernels = {0};
    for (size_t i = 0; i < count; i++)
        majority_vote(&kernels, calls[i].after);
    TEXT(name);
    if (kernels.choice != NONE)
        operation_type_describe(&name, trace, kernels.choice);
    return names_keep(names, name.data);
}

static size_t step_end(const struct placed_call *calls, size_t count, size_t first)
{
    size_t end = first;
    while (end < count && calls[end].step == calls[first].step)
        end++;
    return end;
}

static int64_t usual_count(const struct placed_call *calls, size_t count, int64_t steps)
{
    struct majority made = {0};
    int64_t busy = 0, alike = 0;
    for (size_t first = 0, end; first < count; first = end, busy++)
        majority_vote(&made, (uint32_t)((end = step_end(calls, count, first)) - first));
    for (size_t first = 0, end; first < count; first = end)
        alike += (end = step_end(calls, count, first)) - first == made.choice;
    return busy * 3 <= steps ? 0 : alike * 3 >= steps * 2 ? (int64_t)made.choice : -1;
}

/* The last step may take in the rest of a pass. Only calls beyond two steps' worth count there. */
static size_t spare_in_last_step(const struct placed_call *calls, size_t count, int64_t steps)
{
    size_t most = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = step_end(calls, count, first);
        if (calls[first].step == steps)
            return end - first < 2 * most ? end - first : 2 * most;
        most = end - first > most ? end - first : most;
    }
    return 0;
}

static struct loop_calls summarise(const struct placed_call *calls, size_t count,
                                   const struct phase *phase)
{
    int64_t steps = counted_steps((int64_t)phase->steps);
    size_t before = calls->step < 0 ? step_end(calls, count, 0) : 0,
           after = spare_in_last_step(calls + before, count - before, steps);
    count -= before + after;
    struct loop_calls sum = {calls->phase, .count = (int64_t)count,
                             .at_edges = (int64_t)(before + after)};
    calls += before;
    sum.first = count ? calls->step : 0;
    sum.usual = usual_count(calls, count, steps);
    double pace = share_of(sum.count, steps), ahead = 0, behind = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = step_end(calls, count, first);
        behind = fmax(behind, pace * calls[first].step - (double)first);
        ahead = fmax(ahead, (double)end - pace * (calls[first].step + 1));
    }
    sum.swing = round((ahead + behind) * 100) / 100;
    return sum;
}

void loop_calls_gather(const struct tally *tally, const uint32_t *groups, struct names *names,
                       struct loop_call_list *list)
{
    const struct timeline *timeline = tally->timeline;
    CLEANUP(array_deinit) ARRAY(struct placed_call) placed = {0};
    ARRAY_EACH (call, &tally->watched) {
        struct placed_call found = place_in_loops(tally, call->start);
        /* Whether a compiler tries its kernels at start-up hangs on its cache. */
        if (found.phase < 0 &&
            host_compiles(timeline->host, &(struct call){call->start, .thread = call->thread}))
            continue;
        found.group = groups[call->usage];
        found.after = kernel_before(timeline, call->start);
        *ARRAY_PUSH(&placed) = found;
    }
    ARRAY_SORT(&placed, compare_placed, NULL);
    for (size_t first = 0, end = 0; first < placed.count; first = end) {
        const struct placed_call *calls = &placed.items[first];
        while (end < placed.count && placed.items[end].group == calls->group &&
               placed.items[end].phase == calls->phase)
            end++;
        struct loop_calls sum =
            calls->phase < 0
                ? (struct loop_calls){-1, .count = (int64_t)(end - first)}
                : summarise(calls, end - first, &tally->iterations->phases.items[calls->phase]);
        sum.after =
            calls->phase < 0 ? "" : usual_kernel(timeline->trace, calls, end - first, names);
        *ARRAY_PUSH(&list->all) = (struct grouped_calls){calls->group, sum};
    }
}
