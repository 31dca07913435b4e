#include "period.h"

enum { LEAST_REPEATS = 3 };

/* tokens[i] == tokens[i + period] for all that both lie in [start, end). */
struct run {
    size_t start, end, period;
};

static struct run extend(const uint32_t *tokens, size_t count, size_t anchor, size_t period)
{
    struct run run = {anchor, anchor + period, period};
    while (run.end < count && tokens[run.end] == tokens[run.end - period])
        run.end++;
    while (run.start > 0 && tokens[run.start - 1] == tokens[run.start - 1 + period])
        run.start--;
    return run;
}

/* Tries each distance at which the anchor's token comes again, within a linear budget of work. */
static void try_anchor(const uint32_t *tokens, size_t count, size_t anchor, struct run *best)
{
    size_t work = 0;
    struct run last = {0};
    for (size_t period = 1;
         period <= count / LEAST_REPEATS && anchor + period < count && work < 4 * count + 100000;
         period++) {
        if (tokens[anchor + period] != tokens[anchor])
            continue;
        /* A multiple of a run's period, inside that run, only finds the run again. */
        if (last.period && period % last.period == 0 && anchor + period + last.period <= last.end)
            continue;
        struct run run = extend(tokens, count, anchor, period);
        size_t length = run.end - run.start;
        work += length - period + 1;
        if (length < LEAST_REPEATS * period)
            continue;
        last = run;
        if (length > best->end - best->start)
            *best = run;
        if (length > count / 2 + count / 4)
            return;
    }
}

/* A position in the period whose token it holds only once; the period's length if there is none. */
static size_t find_marker(const uint32_t *tokens, struct run run, size_t token_limit)
{
    OWNED uint32_t *uses = allocate(token_limit, sizeof *uses);
    for (size_t i = 0; i < run.period; i++)
        uses[tokens[run.start + i]]++;
    size_t offset = 0;
    while (offset < run.period && uses[tokens[run.start + offset]] != 1)
        offset++;
    return offset;
}

/*
 * Real loops hiccup, with a log line here and an evaluation there. So the run is carried on, both
 * ways, for as long as its marker token keeps coming at roughly the period.
 */
static void follow_marker(const uint32_t *tokens, size_t count, struct run run, size_t offset,
                          struct repeats *repeats)
{
    uint32_t marker = tokens[run.start + offset];
    size_t first = run.start + offset, nearest = (run.period + 1) / 2,
           farthest = run.period + run.period / 2;
    for (size_t at = first; at-- > offset && first - at <= farthest;)
        if (tokens[at] == marker) {
            if (first - at < nearest)
                break;
            first = at;
        }
    size_t last = first;
    *ARRAY_PUSH(&repeats->bounds) = (uint32_t)(first - offset);
    for (size_t at = first + 1; at - offset + run.period <= count && at - last <= farthest; at++)
        if (tokens[at] == marker) {
            if (at - last < nearest)
                break;
            *ARRAY_PUSH(&repeats->bounds) = (uint32_t)(at - offset);
            last = at;
        }
    *ARRAY_PUSH(&repeats->bounds) = (uint32_t)(last - offset + run.period);
}

void period_find(const uint32_t *tokens, size_t count, size_t token_limit, struct repeats *repeats)
{
    static const unsigned anchor_percents[] = {50, 25, 70, 10, 85, 0};
    struct run best = {0};
    for (size_t i = 0;
         i < COUNT_OF(anchor_percents) && best.end - best.start <= count / 2 + count / 4; i++)
        try_anchor(tokens, count, count * anchor_percents[i] / 100, &best);
    if (!best.period)
        return;
    size_t offset = find_marker(tokens, best, token_limit);
    if (offset < best.period)
        follow_marker(tokens, count, best, offset, repeats);
    else
        for (size_t at = best.start; at <= best.end; at += best.period)
            *ARRAY_PUSH(&repeats->bounds) = (uint32_t)at;
}
