#include "spool_ranges.h"

/* Fewer ended ranges are not worth a sweep. */
enum { FEWEST_SWEPT = 1024 };

static struct range_key key_of(uint64_t id, const struct range *range)
{
    return id ? (struct range_key){id} : (struct range_key){0, range->thread, range->domain};
}

static void open_range(struct spool_ranges *ranges, uint64_t id, struct range range)
{
    struct range_key key = key_of(id, &range);
    struct innermost_range *innermost = TABLE_ROW(&ranges->innermost, &key);
    *ARRAY_PUSH(&ranges->open) = (struct open_range){range, id, innermost->open};
    innermost->open = (uint32_t)ranges->open.count;
}

static void forget_open(struct spool_ranges *ranges)
{
    table_deinit(&ranges->innermost);
    ranges->open.count = ranges->ended = 0;
}

/* A long recording must not keep a row for each range that it ever had. */
static void sweep(struct spool_ranges *ranges)
{
    size_t count = ranges->open.count;
    forget_open(ranges);
    for (size_t i = 0; i < count; i++)
        if (!ranges->open.items[i].has_ended)
            open_range(ranges, ranges->open.items[i].id, ranges->open.items[i].range);
}

static void close_range(struct spool_ranges *ranges, uint64_t id, const struct range *edge,
                        struct trace *trace)
{
    struct range_key key = key_of(id, edge);
    uint32_t row = TABLE_FIND(&ranges->innermost, &key);
    if (row == NONE || !ranges->innermost.items[row].open)
        return;
    struct open_range *open = &ranges->open.items[ranges->innermost.items[row].open - 1];
    ranges->innermost.items[row].open = open->outer;
    open->has_ended = true;
    open->range.end = edge->start;
    if (edge->name)
        open->range.name = edge->name;
    *(ranges->settled ? ARRAY_PUSH(&trace->ranges) : ARRAY_PUSH(&ranges->early)) = open->range;
    if (++ranges->ended >= FEWEST_SWEPT && ranges->ended * 2 > ranges->open.count)
        sweep(ranges);
}

void spool_ranges_add(struct spool_ranges *ranges, enum spool_edge edge, uint64_t id,
                      struct range range, struct trace *trace)
{
    range.end = TIME_LIMIT;
    if (edge == SPOOL_PUSH || edge == SPOOL_START)
        open_range(ranges, id, range);
    else if (edge == SPOOL_POP || id != 0)
        close_range(ranges, id, &range, trace);
}

void spool_ranges_reset(struct spool_ranges *ranges, bool forked)
{
    forget_open(ranges);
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
        if (!open->has_ended)
            *ARRAY_PUSH(&trace->ranges) = open->range;
    array_deinit(&ranges->open);
    table_deinit(&ranges->innermost);
}
