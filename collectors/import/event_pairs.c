#include "event_pairs.h"

#include "src/base/sort.h"

/* How far a name is looked for, which keeps the joining linear. */
enum { REACH = 16 };

/* One thread's edges, by their numbers. */
struct lane {
    struct event_edge *edges;
    uint32_t *order;
    size_t count;
    bool is_reordered; /* the order of edges at one time then means nothing */
    ARRAY(uint32_t) open;
    ARRAY(uint32_t) early; /* ends that wait for a begin at their own time */
};

void event_pairs_deinit(struct event_pairs *pairs)
{
    array_deinit(&pairs->edges);
}

static int by_thread(const void *left, const void *right, const void *context)
{
    const struct event_edge *edges = context, *a = &edges[*(const uint32_t *)left],
                            *b = &edges[*(const uint32_t *)right];
    ORDER_BY(a->pid, b->pid);
    ORDER_BY(a->tid, b->tid);
    return 0;
}

static int by_time_ends_first(const void *left, const void *right, const void *context)
{
    const struct event_edge *edges = context, *a = &edges[*(const uint32_t *)left],
                            *b = &edges[*(const uint32_t *)right];
    ORDER_BY(a->time, b->time);
    ORDER_BY(b->is_end, a->is_end);
    return 0;
}

static struct event_edge *edge_at(const struct lane *lane, size_t at)
{
    return &lane->edges[lane->order[at]];
}

/* Whether the end at that place belongs to an event of no length, whose begin is still to come. */
static bool begins_later(const struct lane *lane, size_t at)
{
    const struct event_edge *end = edge_at(lane, at);
    for (size_t next = at + 1; next < lane->count && next <= at + REACH; next++) {
        const struct event_edge *edge = edge_at(lane, next);
        if (!edge->is_end && edge->time == end->time && edge->name == end->name)
            return true;
    }
    return false;
}

/* Takes the innermost open begin of the end's name, or else the innermost; NULL if there is none.
 */
static struct event_edge *take_begin(struct lane *lane, size_t at)
{
    uint32_t name = edge_at(lane, at)->name, *open = lane->open.items;
    size_t count = lane->open.count, depth = 1, most = count < REACH ? count : REACH;
    while (name && depth <= most && lane->edges[open[count - depth]].name != name)
        depth++;
    if (depth > most && (!count || (lane->is_reordered && begins_later(lane, at))))
        return NULL;
    depth = depth > most ? 1 : depth;
    struct event_edge *begin = &lane->edges[open[count - depth]];
    memmove(&open[count - depth], &open[count - depth + 1], (depth - 1) * sizeof *open);
    lane->open.count--;
    return begin;
}

static void add_begin(struct lane *lane, size_t at)
{
    struct event_edge *begin = edge_at(lane, at);
    const struct event_edge *end =
        lane->early.count ? &lane->edges[*ARRAY_LAST(&lane->early)] : NULL;
    bool is_instant = end && end->time == begin->time && (!end->name || end->name == begin->name);
    begin->end = is_instant ? lane->early.items[--lane->early.count] : NONE;
    if (!is_instant)
        *ARRAY_PUSH(&lane->open) = lane->order[at];
}

/* Returns whether every end found a begin that is not later than itself. */
static bool join_in_order(struct lane *lane)
{
    bool is_sound = true;
    lane->open.count = lane->early.count = 0;
    for (size_t at = 0; at < lane->count; at++) {
        if (!edge_at(lane, at)->is_end) {
            add_begin(lane, at);
            continue;
        }
        struct event_edge *begin = take_begin(lane, at);
        is_sound = is_sound && begin && begin->time <= edge_at(lane, at)->time;
        if (begin)
            begin->end = lane->order[at];
        else if (lane->is_reordered)
            *ARRAY_PUSH(&lane->early) = lane->order[at];
    }
    return is_sound;
}

static bool is_in_time_order(const struct lane *lane)
{
    for (size_t at = 1; at < lane->count; at++)
        if (edge_at(lane, at)->time < edge_at(lane, at - 1)->time)
            return false;
    return true;
}

/* Only the file's order can part events at equal times, so it stands wherever it makes sense. */
static void join_lane(struct lane lane)
{
    if (!join_in_order(&lane) && !is_in_time_order(&lane)) {
        sort_items(lane.order, lane.count, sizeof *lane.order, by_time_ends_first, lane.edges);
        lane.is_reordered = true;
        join_in_order(&lane);
    }
    array_deinit(&lane.open);
    array_deinit(&lane.early);
}

void event_pairs_join(struct event_pairs *pairs)
{
    size_t count = pairs->edges.count;
    struct event_edge *edges = pairs->edges.items;
    OWNED uint32_t *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    sort_items(order, count, sizeof *order, by_thread, edges);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_thread(&order[first], &order[end], edges) == 0)
            end++;
        join_lane((struct lane){edges, order + first, end - first});
    }
}
