#include "step_times.h"

enum {
    /* A slow step takes half as long again, and is out by about seven standard deviations. */
    LEAST_SLOW_PART = 2,
    LEAST_DEVIATIONS = 10,
    FEWEST_STEPS = 5,
    FEWEST_FOR_DRIFT = 2 * STEP_BLOCKS,
    LEAST_DRIFT_PART = 10,
    MOST_TYPICAL = 100,
    FEWEST_IN_PERIOD = 3,
    PERIOD_SLACK_PART = 10,
};

static int64_t percentile_of(const int64_t *values, size_t count, int percent)
{
    OWNED int64_t *copy =
        memcpy(reallocate(NULL, count, sizeof *copy), values, count * sizeof *copy);
    return select_percentile(copy, count, percent);
}

static int64_t least_slow_among(const int64_t *lengths, size_t count, int64_t usual)
{
    OWNED int64_t *deviations = reallocate(NULL, count, sizeof *deviations);
    for (size_t i = 0; i < count; i++)
        deviations[i] = llabs(lengths[i] - usual);
    return usual + max64(max64(usual / LEAST_SLOW_PART, HOST_STRETCH),
                         LEAST_DEVIATIONS * select_percentile(deviations, count, 50));
}

/* The step that best parts those like the first from those like the last. */
static size_t find_turn(const struct step_times *times, struct drift drift)
{
    int64_t middle = drift.first_ns / 2 + drift.last_ns / 2, lead = 0, most = 0;
    size_t turn = 0;
    for (size_t step = 0; step < times->count; step++) {
        lead += (times->lengths[step] > middle) == (drift.first_ns > middle) ? 1 : -1;
        turn = lead > most ? step + 1 : turn;
        most = max64(most, lead);
    }
    return turn;
}

/* The middle halves of the first steps and of the last must not overlap. */
static struct drift find_drift(const struct step_times *times)
{
    size_t count = drift_steps(times), near = times->count / STEP_BLOCKS;
    const int64_t *first = times->lengths, *last = first + times->count - count;
    if (times->count < FEWEST_FOR_DRIFT)
        return (struct drift){0};
    struct drift drift = {percentile_of(first, count, 50), percentile_of(last, count, 50), -1};
    int64_t change = llabs(drift.last_ns - drift.first_ns);
    if (change <= min64(drift.first_ns, drift.last_ns) / LEAST_DRIFT_PART ||
        (percentile_of(first, count, 75) >= percentile_of(last, count, 25) &&
         percentile_of(last, count, 75) >= percentile_of(first, count, 25)))
        return (struct drift){0};
    size_t turn = find_turn(times, drift);
    if (turn >= near && turn + near <= times->count &&
        llabs(percentile_of(first + turn, near, 50) -
              percentile_of(first + turn - near, near, 50)) > change / 3 * 2)
        drift.sudden_step = (int64_t)turn + 1;
    return drift;
}

/* Each block goes by the slowest of itself and its neighbours, since a turn may lie inside it. */
static void follow_drift(struct step_times *times)
{
    int64_t usual[STEP_BLOCKS], least_slow[STEP_BLOCKS];
    for (size_t block = 0; block < STEP_BLOCKS; block++) {
        size_t first = block * times->count / STEP_BLOCKS,
               count = (block + 1) * times->count / STEP_BLOCKS - first;
        usual[block] = percentile_of(times->lengths + first, count, 50);
        least_slow[block] = least_slow_among(times->lengths + first, count, usual[block]);
    }
    /* A slow stretch that passes is no part of the drift. */
    int64_t most = max64(usual[0], usual[STEP_BLOCKS - 1]);
    size_t slowest_end = usual[0] == most ? 0 : STEP_BLOCKS - 1;
    for (size_t block = 0; block < STEP_BLOCKS; block++) {
        size_t chosen = block;
        for (size_t near = block ? block - 1 : 0; near <= block + 1 && near < STEP_BLOCKS; near++)
            chosen = usual[near] > usual[chosen] ? near : chosen;
        chosen = usual[chosen] > most ? slowest_end : chosen;
        times->usual[block] = usual[chosen];
        times->least_slow[block] = least_slow[chosen];
    }
}

void step_times_init(struct step_times *times, const struct timeline *timeline,
                     const struct iterations *iterations)
{
    size_t count = iterations->count < FEWEST_STEPS ? 0 : iterations->count;
    *times = (struct step_times){iterations, reallocate(NULL, count, sizeof(int64_t)), count};
    const int64_t *starts = iterations->starts.items;
    for (size_t step = 0; step < count; step++)
        times->lengths[step] = intervals_overlap(&timeline->window, starts[step], starts[step + 1]);
    times->drift = find_drift(times);
    if (times->drift.first_ns) {
        follow_drift(times);
        return;
    }
    int64_t least_slow = least_slow_among(times->lengths, count, iterations->median);
    for (size_t block = 0; block < STEP_BLOCKS; block++) {
        times->usual[block] = iterations->median;
        times->least_slow[block] = least_slow;
    }
}

void step_times_deinit(struct step_times *times)
{
    release(times->lengths);
}

/* The first step may still be warming up. */
int64_t step_extra(const struct step_times *times, size_t step)
{
    size_t block = step * STEP_BLOCKS / times->count;
    return step > 0 && times->lengths[step] > times->least_slow[block]
               ? times->lengths[step] - times->usual[block]
               : 0;
}

/* At even distances they might all fall in time with something. A last step may lack its end. */
void steps_choose_typical(const struct step_times *times, size_t first, size_t end,
                          struct step_list *typical)
{
    size_t spacing = (end - first) / MOST_TYPICAL + 1;
    for (size_t at = first, drawn = 0; at < end; at += spacing, drawn++) {
        size_t step = at + hash_bytes(&drawn, sizeof drawn) % spacing;
        if (step > 0 && step < end && step + 1 < times->count && !step_extra(times, step))
            *ARRAY_PUSH(&typical->all) = (uint32_t)step;
    }
}

/* The median, if three in four lie within that part of it; else 0. */
static int64_t common_distance(int64_t *distances, size_t count, int64_t slack_part)
{
    int64_t median = select_percentile(distances, count, 50);
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        near += llabs(distances[i] - median) <= median / slack_part;
    return near * 4 >= count * 3 ? median : 0;
}

/* Slow steps in a row count as one. A period in time is looser, and so needs more to show it. */
struct period steps_period(const struct step_times *times, const struct step_list *steps)
{
    CLEANUP(array_deinit) ARRAY(int64_t) in_steps = {0};
    CLEANUP(array_deinit) ARRAY(int64_t) in_time = {0};
    const int64_t *starts = times->iterations->starts.items;
    const uint32_t *last = steps->all.items;
    ARRAY_EACH (step, &steps->all)
        if (step > last && step[0] > step[-1] + 1) {
            *ARRAY_PUSH(&in_steps) = *step - *last;
            *ARRAY_PUSH(&in_time) = starts[*step] - starts[*last];
            last = step;
        }
    struct period period = {-1, -1};
    int64_t distance = common_distance(in_steps.items, in_steps.count, INT64_MAX);
    if (in_steps.count + 1 >= FEWEST_IN_PERIOD && distance)
        period.steps = distance;
    distance = common_distance(in_time.items, in_time.count, PERIOD_SLACK_PART);
    if ((in_time.count >= FEWEST_IN_PERIOD || period.steps > 0) && distance)
        period.time_ns = distance;
    return period;
}
