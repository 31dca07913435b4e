#include "times.h"

#include <math.h>

#include "loop_pairs.h"
#include "src/base/units.h"

enum {
    FEWEST_RUNS = 3,
    FEWEST_FOR_MEDIAN = 5, /* steps, if the window cuts the first and the last short */
    LEAST_PART = 10, /* a slowdown is this part of the time, and a loop this part of the longest */
    /* One program's step has differed by 2.4 times between two hosts with the same GPU. */
    NOTABLE_FACTOR = 2,
    FAILING_FACTOR = 4,
};

enum measure { MEAN, MEDIAN, WINDOW };

static const struct program_run *run_at(const struct gate *gate, size_t index)
{
    size_t baselines = gate->baselines->all.count;
    return index < baselines ? &gate->baselines->all.items[index]
                             : &gate->runs->all.items[index - baselines];
}

/* A step of the baseline's loop with that number, as the run made it; 0 if that is not known. */
static int64_t time_step(const struct loop_pairs *loops, size_t number, enum measure measure)
{
    const struct device_result *before = loops->sides[BEFORE]->device,
                               *now = loops->sides[NOW]->device;
    int64_t phase = 0;
    while (phase < (int64_t)before->phases.count &&
           (!before->phases.items[phase].steps || number--))
        phase++;
    ARRAY_EACH (pair, &loops->all) {
        const struct phase_result *loop = loop_of(loops, pair, NOW);
        if (pair->phases[BEFORE] != phase || !loop)
            continue;
        bool is_main = pair->phases[NOW] == now->main_phase;
        int64_t outside = is_main ? now->iterations.outside_ns : 0;
        double span = (double)(is_main ? now->iterations.span_ns + outside
                                       : loop->end_ns - loop->start_ns),
               steps = pair_has_steps(pair)
                           ? (double)loop->steps
                           : pair->ratio * (double)before->phases.items[phase].steps;
        if (pair_has_steps(pair) && pair_starts_slowly(loops, pair)) {
            span += (double)loop->slow_ns;
            steps += (double)loop->slow_steps;
        }
        if (measure == MEAN)
            return llround(span / fmax(1, steps));
        bool is_whole = !outside || loop->steps >= FEWEST_FOR_MEDIAN;
        return pair_has_steps(pair) && is_whole ? loop->median_ns : 0;
    }
    return 0;
}

/* On its slowest device. The first baseline's loops are the measure for every run. */
static int64_t time_run(const struct gate *gate, const struct program_run *run, size_t loop,
                        enum measure measure)
{
    const struct sides *first = &gate->baselines->all.items[0].sides;
    OWNED const struct side **partners = sides_pair(&run->sides, first);
    int64_t time = 0;
    ARRAY_EACH (side, &run->sides.all) {
        const struct side *partner = partners[side - run->sides.all.items];
        CLEANUP(loop_pairs_deinit) struct loop_pairs loops;
        loop_pairs_init(&loops, side, partner ? partner : first->all.items);
        time = max64(time, measure == WINDOW ? side->device->window_ns
                                             : time_step(&loops, loop, measure));
    }
    return time;
}

struct timing {
    enum measure measure;
    struct spread before, now; /* `least` is 0 if a run lacks the loop */
};

static struct timing time_runs(const struct gate *gate, size_t loop, enum measure measure)
{
    size_t baselines = gate->baselines->all.count, count = baselines + gate->runs->all.count;
    OWNED int64_t *times = allocate(count, sizeof *times);
    for (size_t run = 0; run < count; run++)
        times[run] = time_run(gate, run_at(gate, run), loop, measure);
    /* The middle run's own time, and not the mean of two, so that it is one that a run had. */
    struct timing timing = {measure, spread_of(times, baselines),
                            spread_of(times + baselines, count - baselines)};
    timing.before.median = select_percentile(times, baselines, 51);
    timing.now.median = select_percentile(times + baselines, count - baselines, 50);
    return timing;
}

static bool has_enough_runs(const struct timing *timing)
{
    return timing->now.count >= FEWEST_RUNS && timing->before.count >= FEWEST_RUNS;
}

static bool is_slower(const struct timing *timing)
{
    struct spread now = timing->now, before = timing->before;
    int64_t margin =
        max64(max64(now.most - now.least, before.most - before.least), before.median / LEAST_PART);
    return (timing->measure == MEAN && now.median / FAILING_FACTOR >= before.median) ||
           (has_enough_runs(timing) && spreads_differ(now, before) &&
            now.median - before.median > margin);
}

static void add_spread(struct text *out, struct spread spread, const char *unit)
{
    text_format(out, "%s%s", format_time(spread.median).text, unit);
    if (spread.count > 1)
        text_format(out, " (%s to %s)", format_time(spread.least).text,
                    format_time(spread.most).text);
}

/* `place` is empty for the longest loop, and for the window. */
static void judge(const struct gate *gate, const struct timing *timing, const char *place)
{
    static const char *const units[] = {" per step", " for the median step", ""};
    bool fails = is_slower(timing);
    TEXT(message);
    text_add(&message, "measured ");
    add_spread(&message, timing->now, units[timing->measure]);
    text_add(&message, ", baseline ");
    add_spread(&message, timing->before, "");
    text_add(&message, place);
    verdict_explain(gate->verdict, "Time: %s.", message.data);
    if (!fails && timing->measure != MEDIAN &&
        timing->now.median / NOTABLE_FACTOR >= max64(1, timing->before.median))
        verdict_note(gate->verdict,
                     "%s takes %s, against %s in the baseline%s; that fails %swith three runs a "
                     "side that lie apart",
                     timing->measure == MEAN ? "a step" : "the window",
                     format_time(timing->now.median).text, format_time(timing->before.median).text,
                     place, timing->measure == MEAN ? "at four times the baseline's, or " : "");
    if (!fails && (place[0] || timing->measure == MEDIAN || !has_enough_runs(timing)))
        return;
    struct check *check = verdict_add_check(gate->verdict, "time <= baseline");
    check_set(check, fails, (double)timing->now.median, (double)timing->before.median,
              timing->measure == WINDOW ? "ns" : "ns per iteration");
    text_add(&message,
             fails || timing->now.median <= timing->before.median ? "" : ": within noise");
    check->message = names_keep(&gate->verdict->names, message.data);
}

/* False if a run lacks the loop. */
static bool judge_loop(const struct gate *gate, size_t loop, const char *place)
{
    struct timing mean = time_runs(gate, loop, MEAN);
    if (!mean.before.least || !mean.now.least)
        return false;
    struct timing median =
        has_enough_runs(&mean) ? time_runs(gate, loop, MEDIAN) : (struct timing){0};
    bool has_medians = median.before.least && median.now.least;
    if (!has_medians || is_slower(&mean) || !is_slower(&median))
        judge(gate, &mean, place);
    if (has_medians && !is_slower(&mean))
        judge(gate, &median, place);
    return true;
}

static void judge_windows(const struct gate *gate)
{
    int64_t before = gate->baselines->all.items[0].result.devices.items[0].operations,
            now = gate->runs->all.items[0].result.devices.items[0].operations;
    struct timing timing = time_runs(gate, 0, WINDOW);
    if (runs_iterate(gate->runs) == runs_iterate(gate->baselines) ||
        llabs(now - before) <= before / LEAST_PART)
        judge(gate, &timing, "");
    else if (has_enough_runs(&timing))
        verdict_note(gate->verdict, "time was not compared, since the work differs and only one "
                                    "side has steps; name them with --step");
}

void times_compare(const struct gate *gate)
{
    ARRAY_EACH (rule, &gate->budget->rules)
        if (rule->kind == RULE_ALLOW_TIME)
            return;
    const struct device_result *first = gate->baselines->all.items[0].sides.all.items[0].device;
    bool has_main = false;
    for (size_t phase = 0, loop = 0; phase < first->phases.count; phase++) {
        const struct phase_result *row = &first->phases.items[phase];
        TEXT(place);
        text_add(&place, ", in the baseline's ");
        loop_describe(&place, first, (int64_t)phase);
        if ((int64_t)phase == first->main_phase)
            has_main = judge_loop(gate, loop, "");
        else if (row->steps &&
                 row->end_ns - row->start_ns >= first->iterations.span_ns / LEAST_PART)
            judge_loop(gate, loop, place.data);
        loop += row->steps > 0;
    }
    if (!has_main)
        judge_windows(gate);
    size_t counts[] = {gate->baselines->all.count, gate->runs->all.count};
    if (counts[0] + counts[1] > 2 && (counts[0] < FEWEST_RUNS || counts[1] < FEWEST_RUNS))
        verdict_note(gate->verdict, "time was only held to four times the baseline's: too few "
                                    "runs, since a closer check takes three different ones a side");
}
