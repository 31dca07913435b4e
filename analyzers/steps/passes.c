#include "passes.h"

#include "src/base/sort.h"

enum {
    MOST_STRETCHES = 128,  /* more would only cost time */
    AGREEING_PERCENT = 90, /* the others may be warm-up, or a step with an evaluation in it */
    MOST_PER_PASS = 1024,
};

void pass_counter_init(struct pass_counter *counter, const struct launches *launches,
                       const struct stack_tree *tree)
{
    const struct sequence *sequence = &launches->sequence;
    uint32_t *starts = allocate(sequence->token_limit + 2, sizeof *starts);
    *counter =
        (struct pass_counter){launches, tree, allocate(sequence->count, sizeof(uint32_t)), starts};
    ARRAY_EACH (token, &launches->tokens)
        starts[*token + 2]++;
    for (size_t token = 0; token < sequence->token_limit; token++)
        starts[token + 2] += starts[token + 1];
    for (uint32_t at = 0; at < sequence->count; at++)
        counter->by_token[starts[sequence->tokens[at] + 1]++] = at;
}

void pass_counter_deinit(struct pass_counter *counter)
{
    release(counter->by_token);
    release(counter->token_starts);
}

/* The launches between two visits in a row. */
struct stretches {
    struct stretch all[MOST_STRETCHES];
    size_t count;
};

/* One token's launches. */
struct series {
    const uint32_t *numbers;
    size_t count;
};

static size_t count_before(struct series series, uint32_t launch)
{
    size_t count = 0;
    SKIP_WHILE(count, series.count, series.numbers[at] < launch);
    return count;
}

static size_t count_in(struct series series, struct stretch stretch)
{
    return count_before(series, stretch.end) - count_before(series, stretch.first);
}

static bool most_agree(size_t agreeing, size_t count)
{
    return agreeing * 100 >= count * AGREEING_PERCENT;
}

/* A kernel that may mark the passes. */
struct marker {
    struct series series;
    size_t per_pass; /* 0 unless every pass launches it, and some stretch is short */
    size_t singles;  /* the stretches that it takes for one pass */
    size_t passes;
};

static struct marker try_marker(struct series series, const struct stretches *stretches,
                                struct stretch limits)
{
    int64_t counts[MOST_STRETCHES], least = INT64_MAX;
    size_t present = 0;
    for (size_t i = 0; i < stretches->count; i++) {
        counts[present] = (int64_t)count_in(series, stretches->all[i]);
        if (counts[present])
            least = min64(least, counts[present++]);
    }
    if (!most_agree(present, stretches->count))
        return (struct marker){0};
    int64_t divisor =
        min64(select_percentile(counts, present, 100 - AGREEING_PERCENT), MOST_PER_PASS);
    for (;; divisor--) {
        size_t multiples = 0, singles = 0;
        for (size_t i = 0; i < present; i++) {
            multiples += counts[i] % divisor == 0;
            singles += counts[i] == divisor;
        }
        /* Where all stretches are long, what comes in each tenth pass is in all of them too. */
        if (most_agree(multiples, present))
            return (struct marker){series, least <= 2 * divisor ? (size_t)divisor : 0, singles,
                                   count_in(series, limits) / (size_t)divisor};
    }
}

size_t passes_usual_size(const struct repeats *marks)
{
    size_t count = marks->bounds.count - 1;
    OWNED int64_t *sizes = allocate(count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = marks->bounds.items[i + 1] - marks->bounds.items[i];
    return (size_t)select_percentile(sizes, count, 50);
}

COMPARE(fewest_passes_first, struct marker)
{
    ORDER_BY(a->passes, b->passes);
    return 0;
}

/*
 * A kernel of an inner loop whose rounds vary seldom comes just once in a stretch. Of the others,
 * many also run in an evaluation, and a few only in the first passes: hence the lower quartile.
 */
static void mark_by_kernel(const struct pass_counter *counter, const struct stretches *stretches,
                           struct stretch limits, struct repeats *marks)
{
    CLEANUP(array_deinit) ARRAY(struct marker) markers = {0};
    size_t most_singles = 0, kept = 0;
    for (size_t token = 0; token < counter->launches->sequence.token_limit; token++) {
        const uint32_t *start = &counter->token_starts[token];
        struct series series = {&counter->by_token[start[0]], start[1] - start[0]};
        struct marker marker = most_agree(series.count, stretches->count)
                                   ? try_marker(series, stretches, limits)
                                   : (struct marker){0};
        if (marker.per_pass) {
            *ARRAY_PUSH(&markers) = marker;
            most_singles = marker.singles > most_singles ? marker.singles : most_singles;
        }
    }
    ARRAY_EACH (marker, &markers)
        if (are_about_equal(marker->singles, most_singles))
            markers.items[kept++] = *marker;
    markers.count = kept;
    if (!kept)
        return;
    ARRAY_SORT(&markers, fewest_passes_first, NULL);
    struct marker best = markers.items[(kept - 1) / 4];
    ARRAY_EACH (marker, &markers)
        best = marker->passes == best.passes && marker->per_pass < best.per_pass ? *marker : best;
    size_t first = count_before(best.series, limits.first),
           end = count_before(best.series, limits.end);
    first += (count_before(best.series, stretches->all[stretches->count / 2].first) - first) %
             best.per_pass;
    for (size_t at = first; at < end; at += best.per_pass)
        *ARRAY_PUSH(&marks->bounds) = best.series.numbers[at];
}

/* A visit goes with the launch that it makes or follows, or if the first follows none, the next. */
static void mark_visits(const struct launches *launches, const struct node *node,
                        struct stretch limits, struct repeats *marks)
{
    uint32_t back = launches_before(launches, node->visits.items[0] + 1) > limits.first;
    ARRAY_EACH (visit, &node->visits) {
        uint32_t mark = launches_before(launches, *visit + 1) - back;
        if (mark < limits.end && (!marks->bounds.count || mark > *ARRAY_LAST(&marks->bounds)))
            *ARRAY_PUSH(&marks->bounds) = mark;
    }
    if (!most_agree(marks->bounds.count, node->visits.count))
        marks->bounds.count = 0;
}

void passes_find(const struct pass_counter *counter, uint32_t number, struct stretch limits,
                 struct repeats *marks)
{
    const struct launches *launches = counter->launches;
    const struct node *node = stack_tree_node(counter->tree, number);
    if (node->witness) {
        mark_visits(launches, stack_tree_node(counter->tree, node->witness), limits, marks);
        return;
    }
    if (node->visits.count < 2)
        return;
    const int64_t *visits = node->visits.items;
    size_t all = node->visits.count - 1;
    struct stretches stretches = {.count = all < MOST_STRETCHES ? all : MOST_STRETCHES};
    for (size_t i = 0; i < stretches.count; i++) {
        /* The first visits are the likeliest to be single passes. */
        size_t at = i < FEWEST_VISITS ? i : i * all / stretches.count;
        stretches.all[i] = (struct stretch){launches_before(launches, visits[at]),
                                            launches_before(launches, visits[at + 1])};
    }
    mark_by_kernel(counter, &stretches, limits, marks);
}
