#include "cut.h"

#include "src/base/sort.h"

enum {
    FEWEST_STEPS = 3,
    MOST_MARKERS = 16,
    SAMPLED_STEPS = 5,
    /* A step holds more than this of the usual one. A library may choose other kernels as sizes
     * change, while an evaluation holds about a third of a training step. */
    LEAST_LIKENESS = 60,
    /* The steps have this much of all that lies between their ends in common. Few may be chance. */
    LEAST_EXPLAINED = 66,
    LEAST_EXPLAINED_IF_FEW = 85,
    MOST_SET_UP_STEPS = 8,
};

/* One way to cut the sequence. */
struct cut {
    struct repeats steps;
    uint32_t *usual;  /* by token: how often a step has it */
    size_t explained; /* the tokens that the steps have in common with the usual one */
};

struct cuts {
    ARRAY(struct cut) all;
};

static void cut_deinit(struct cut *cut)
{
    array_deinit(&cut->steps.bounds);
    release(cut->usual);
}

static void cuts_deinit(struct cuts *cuts)
{
    ARRAY_EACH (cut, &cuts->all)
        cut_deinit(cut);
    array_deinit(&cuts->all);
}

static size_t step_count(const struct cut *cut)
{
    return cut->steps.bounds.count - 1;
}

static bool are_near(size_t a, size_t b, size_t parts)
{
    return a > b ? (a - b) * parts <= a : (b - a) * parts <= b;
}

/* Whether the distances between marks keep no rhythm, as when inner rounds vary. */
static bool is_varying(const struct repeats *marks)
{
    const uint32_t *at = marks->bounds.items;
    size_t changes = 0;
    for (size_t i = 3; i < marks->bounds.count; i++)
        changes += !are_near(at[i] - at[i - 1], at[i - 1] - at[i - 2], 20) &&
                   !are_near(at[i] - at[i - 1], at[i - 2] - at[i - 3], 20);
    return changes * 3 > marks->bounds.count;
}

/*
 * A mark lies anywhere in its step. What the first two marks follow alike is a step's head, and
 * what follows the last two alike is its tail. The first step is the likelier to differ.
 */
void cut_around(const struct sequence *sequence, const struct repeats *marks, struct repeats *steps)
{
    const uint32_t *tokens = sequence->tokens, *first = marks->bounds.items,
                   *last = ARRAY_LAST(&marks->bounds);
    size_t period = last[0] - last[-1], head = 0, tail = 1;
    bool is_uneven = is_varying(marks);
    if (marks->bounds.count > 2 && last[-1] - last[-2] < period)
        period = last[-1] - last[-2];
    while (head < first[0] && head + 1 < first[1] - first[0] && head + 1 < period &&
           tokens[first[0] - head - 1] == tokens[first[1] - head - 1])
        head++;
    /* Where inner rounds vary, a head has only as many as every step does. */
    for (const uint32_t *mark = first + 2; is_uneven && mark <= last; mark++)
        for (size_t back = 1; back <= head; back++)
            if (back >= mark[0] - mark[-1] || tokens[mark[0] - back] != tokens[first[0] - back])
                head = back - 1;
    while (tail < period && last[0] + tail < sequence->count &&
           tokens[last[0] + tail] == tokens[last[-1] + tail])
        tail++;
    bool is_cut_off = last[0] + tail == sequence->count && head == first[0];
    if (head + tail < period && !is_cut_off && !is_uneven)
        head = period - tail;
    ARRAY_EACH (mark, &marks->bounds)
        *ARRAY_PUSH(&steps->bounds) =
            (uint32_t)max64(mark == first ? 0 : mark[-1] + 1, (int64_t)*mark - (int64_t)head);
    *ARRAY_PUSH(&steps->bounds) =
        (uint32_t)min64((int64_t)sequence->count, (int64_t)(last[0] + period - head));
}

/* Each token's median count over a few steps. Returns their sum. */
static size_t find_usual(const struct sequence *sequence, struct cut *cut)
{
    size_t steps = step_count(cut), sampled = steps < SAMPLED_STEPS ? steps : SAMPLED_STEPS;
    OWNED int64_t *counts = allocate(sequence->token_limit * sampled, sizeof *counts);
    for (size_t i = 0; i < sampled; i++) {
        /* At even distances they might all fall in time with a log line. */
        size_t spacing = steps / sampled, step = i * spacing + (spacing / 2 + i) % spacing;
        const uint32_t *bound = &cut->steps.bounds.items[step];
        for (size_t at = bound[0]; at < bound[1]; at++)
            counts[sequence->tokens[at] * sampled + i]++;
    }
    size_t total = 0;
    cut->usual = allocate(sequence->token_limit, sizeof *cut->usual);
    for (size_t token = 0; token < sequence->token_limit; token++)
        total += cut->usual[token] =
            (uint32_t)select_percentile(&counts[token * sampled], sampled, 50);
    return total;
}

/* What a step has in common with the usual one. */
struct likeness {
    size_t launches, kinds;
};

/* `seen` is all zeros, before and after. */
static struct likeness likeness(const struct sequence *sequence, const struct cut *cut,
                                const uint32_t *bound, uint32_t *seen)
{
    struct likeness shared = {0};
    for (size_t at = bound[0]; at < bound[1]; at++) {
        uint32_t token = sequence->tokens[at];
        shared.kinds += !seen[token] && cut->usual[token];
        shared.launches += seen[token]++ < cut->usual[token];
    }
    for (size_t at = bound[0]; at < bound[1]; at++)
        seen[sequence->tokens[at]] = 0;
    return shared;
}

/* A marker may also come in the set-up, among things that the loop never does. */
static size_t count_set_up(const struct sequence *sequence, const struct cut *cut)
{
    const uint32_t *bounds = cut->steps.bounds.items;
    size_t early =
        step_count(cut) / 4 < MOST_SET_UP_STEPS ? step_count(cut) / 4 : MOST_SET_UP_STEPS;
    OWNED bool *comes_later = allocate(sequence->token_limit, sizeof *comes_later);
    for (size_t at = bounds[early]; at < *ARRAY_LAST(&cut->steps.bounds); at++)
        comes_later[sequence->tokens[at]] = true;
    for (; early > 0; early--) {
        size_t strange = 0;
        for (size_t at = bounds[early - 1]; at < bounds[early]; at++)
            strange += !comes_later[sequence->tokens[at]];
        if (strange * 100 > (size_t)(bounds[early] - bounds[early - 1]) * (100 - LEAST_LIKENESS))
            break;
    }
    return early;
}

/* What is unlike a step joins the one before it, or at the ends lies outside the loop. */
static void keep_likely_steps(const struct sequence *sequence, struct cut *cut)
{
    size_t usual = find_usual(sequence, cut), kept = 0, kinds = 0;
    for (size_t token = 0; token < sequence->token_limit; token++)
        kinds += cut->usual[token] > 0;
    OWNED uint32_t *seen = allocate(sequence->token_limit, sizeof *seen);
    uint32_t *bounds = cut->steps.bounds.items, end = 0;
    bool is_uneven = kinds > 1 && is_varying(&cut->steps);
    for (size_t step = count_set_up(sequence, cut); step < step_count(cut); step++) {
        struct likeness shared = likeness(sequence, cut, &bounds[step], seen);
        /* One with fewer inner rounds may be far shorter, but it still has every kind. */
        if (shared.launches * 100 <= usual * LEAST_LIKENESS && (shared.kinds < kinds || !is_uneven))
            continue;
        cut->explained += shared.launches;
        end = bounds[step + 1];
        bounds[kept++] = bounds[step];
    }
    bounds[kept] = end;
    cut->steps.bounds.count = kept + 1;
}

static bool is_loop(const struct cut *cut)
{
    return step_count(cut) >= FEWEST_STEPS &&
           cut->explained * 100 >=
               (size_t)(*ARRAY_LAST(&cut->steps.bounds) - cut->steps.bounds.items[0]) *
                   (step_count(cut) < MANY_STEPS ? LEAST_EXPLAINED_IF_FEW : LEAST_EXPLAINED);
}

static void offer(const struct sequence *sequence, struct cut cut, struct cuts *cuts)
{
    if (cut.steps.bounds.count > FEWEST_STEPS)
        keep_likely_steps(sequence, &cut);
    if (cut.usual && is_loop(&cut))
        *ARRAY_PUSH(&cuts->all) = cut;
    else
        cut_deinit(&cut);
}

struct marker {
    uint32_t token, count, last, last_distance;
    size_t regular; /* the length over which it comes at about the same distance */
};

COMPARE(most_regular_first, struct marker)
{
    ORDER_BY(b->regular, a->regular);
    ORDER_BY(a->last, b->last);
    return 0;
}

static struct marker *rank_markers(const struct sequence *sequence)
{
    struct marker *markers = allocate(sequence->token_limit, sizeof *markers);
    for (uint32_t at = 0; at < sequence->count; at++) {
        struct marker *marker = &markers[sequence->tokens[at]];
        uint32_t distance = marker->count ? at - marker->last : 0;
        bool is_regular = marker->last_distance && are_near(distance, marker->last_distance, 4);
        *marker = (struct marker){sequence->tokens[at], marker->count + 1, at, distance,
                                  marker->regular + (is_regular ? distance : 0)};
    }
    sort_items(markers, sequence->token_limit, sizeof *markers, most_regular_first, NULL);
    return markers;
}

/* Of the tokens that come about as often, the most regular stands for all. */
static void offer_markers(const struct sequence *sequence, struct cuts *cuts)
{
    OWNED struct marker *markers = rank_markers(sequence);
    size_t tried = 0;
    for (size_t i = 0; i < sequence->token_limit && markers[i].regular && tried < MOST_MARKERS;
         i++) {
        size_t like = 0;
        while (like < tried && !are_near(markers[like].count, markers[i].count, 10))
            like++;
        if (like < tried)
            continue;
        markers[tried++] = markers[i];
        CLEANUP(array_deinit) struct repeats marks = {0};
        for (uint32_t at = 0; at < sequence->count; at++)
            if (sequence->tokens[at] == markers[i].token)
                *ARRAY_PUSH(&marks.bounds) = at;
        struct cut cut = {0};
        cut_around(sequence, &marks, &cut.steps);
        offer(sequence, cut, cuts);
    }
}

static size_t steps_before(const struct cut *cut, uint32_t position)
{
    size_t low = 0;
    SKIP_WHILE(low, step_count(cut), cut->steps.bounds.items[at] < position);
    return low;
}

/* How many of the inner steps an outer one holds; 0 if that varies. */
static size_t fixed_ratio(const struct cut *outer, const struct cut *inner)
{
    size_t count = step_count(outer), alike = 0;
    OWNED int64_t *ratios = allocate(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++)
        ratios[i] = (int64_t)(steps_before(inner, outer->steps.bounds.items[i + 1]) -
                              steps_before(inner, outer->steps.bounds.items[i]));
    int64_t median = select_percentile(ratios, count, 50);
    for (size_t i = 0; i < count; i++)
        alike += ratios[i] == median;
    return alike * 2 > count ? (size_t)median : 0;
}

/*
 * Whether the inner steps are the programmer's, and the outer ones only the period of a log line
 * or a checkpoint. Otherwise the inner ones are layers or stages.
 */
static bool is_mere_period(const struct sequence *sequence, const struct cut *outer,
                           const struct cut *inner)
{
    enum {
        MOST_LAYERS = 99,
        OWN_KERNELS = 4,  /* what a step runs beside its layers: an embedding, a head, a loss */
        RICH_STEP = 16,   /* with this many kinds of kernel, a third more is only an extra */
        ROUND_PERIOD = 5, /* people log every 5, 10, 25 or 50 steps */
    };
    size_t kernels = 0, added = 0, ratio = fixed_ratio(outer, inner);
    bool adds_input = false;
    for (size_t token = 0; token < sequence->token_limit; token++) {
        bool is_added = outer->usual[token] && !inner->usual[token];
        kernels += inner->usual[token] && sequence->roles[token] == TOKEN_COMPUTES;
        added += is_added && sequence->roles[token] == TOKEN_COMPUTES;
        adds_input |= is_added && sequence->roles[token] == TOKEN_INPUT;
    }
    if (!kernels)
        return false;
    /* A loop over a batch's rows may be any length, but the batch brings the input and work. */
    if (ratio > MOST_LAYERS)
        return !(adds_input && added >= OWN_KERNELS && added > 2 * kernels);
    /* Too rich for a solver's round, and with no batch brought for layers to work on: an "if". */
    if (!ratio && kernels >= RICH_STEP && !adds_input)
        return true;
    if (added >= OWN_KERNELS && added * 3 >= kernels)
        return false;
    return kernels >= RICH_STEP || (!adds_input && ratio % ROUND_PERIOD == 0);
}

/* Whether most of the inner steps lie in the outer ones, several to each. */
static bool divides(const struct cut *outer, const struct cut *inner)
{
    size_t inside = steps_before(inner, *ARRAY_LAST(&outer->steps.bounds)) -
                    steps_before(inner, outer->steps.bounds.items[0]);
    return inside * 2 >= step_count(inner) && inside * 2 >= step_count(outer) * 3;
}

COMPARE(fewest_steps_first, struct cut)
{
    ORDER_BY(a->steps.bounds.count, b->steps.bounds.count);
    return 0;
}

void cut_find(const struct sequence *sequence, struct repeats *steps)
{
    CLEANUP(cuts_deinit) struct cuts cuts = {0};
    /* A step may have nothing just once, and then only its exact repeats show it. */
    struct cut exact = {0};
    period_find(sequence->tokens, sequence->count, sequence->token_limit, &exact.steps);
    offer(sequence, exact, &cuts);
    offer_markers(sequence, &cuts);
    ARRAY_SORT(&cuts.all, fewest_steps_first, NULL);
    size_t most = 0;
    ARRAY_EACH (cut, &cuts.all)
        most = cut->explained > most ? cut->explained : most;
    struct cut *best = NULL;
    ARRAY_EACH (cut, &cuts.all)
        if (cut->explained * 2 >= most &&
            (!best || (divides(best, cut) ? is_mere_period(sequence, best, cut)
                                          : cut->explained > best->explained)))
            best = cut;
    if (best) {
        *steps = best->steps;
        best->steps = (struct repeats){0};
    }
}
