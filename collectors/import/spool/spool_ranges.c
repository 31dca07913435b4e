#include "spool_ranges.h"

/* A program that starts ranges and never ends them must not make each edge slower than the last. */
enum { SEARCH_LIMIT = 4096 };

static void close_range(struct spool_ranges *ranges, uint64_t id, const struct range *edge,
                        struct trace *trace)
{
    size_t count = ranges->open.count;
    for (size_t age = 1; age <= count && age <= SEARCH_LIMIT; age++) {
        struct open_range *open = &ranges->open.items[count - age];
        if (open->id != id ||
            (id == 0 && (open->range.thread != edge->thread || open->range.domain != edge->domain)))
            continue;
        open->range.end = edge->start;
        if (edge->name)
            open->range.name = edge->name;
        *(ranges->settled ? ARRAY_PUSH(&trace->ranges) : ARRAY_PUSH(&ranges->early)) = open->range;
        memmove(open, open + 1, (age - 1) * sizeof *open);
        ranges->open.count--;
        return;
    }
}

void spool_ranges_add(struct spool_ranges *ranges, enum spool_edge edge, uint64_t id,
                      struct range range, struct trace *trace)
{
    range.end = TIME_LIMIT;
    if (edge == SPOOL_PUSH || edge == SPOOL_START)
        *ARRAY_PUSH(&ranges->open) = (struct open_range){range, id};
    else if (edge == SPOOL_POP || id != 0)
        close_range(ranges, id, &range, trace);
}

void spool_ranges_reset(struct spool_ranges *ranges, bool forked)
{
    ranges->open.count = 0;
    if (forked)
        ranges->early.count = 0;
}

void spool_ranges_settle(struct spool_ranges *ranges, struct trace *trace)
{
    ARRAY_EACH (range, &ranges->early)
        *ARRAY_PUSH(&trace->ranges) = *range;
    array_deinit(&ranges->early);
    ranges->settled = true;
}

void spool_ranges_finish(struct spool_ranges *ranges, struct trace *trace)
{
    spool_ranges_settle(ranges, trace);
    ARRAY_EACH (open, &ranges->open)
        *ARRAY_PUSH(&trace->ranges) = open->range;
    array_deinit(&ranges->open);
}
