/*
 * The marks are on the host, which may run far ahead of the GPU. Two of them time the GPU's steps
 * only if it is about as far behind at both. If it falls further behind all through the loop, the
 * second must be the wait that follows the loop.
 */
#include "measured.h"

/* What lies outside the steps, or is not seen of them, may be one part in this many. */
enum { SLIGHT_PART = 20 };

/* How long the GPU still had to work on what was launched by then. */
static int64_t backlog_at(const struct timeline *timeline, int64_t time)
{
    size_t next = timeline_launched_from(timeline, 0, time);
    return next ? max64(0, timeline_launched(timeline, next - 1)->end - time) : 0;
}

static bool is_of_device(const struct timeline *timeline, const struct untraced_mark *mark)
{
    ARRAY_EACH (process, &timeline->processes->rows)
        if (timeline->trace->processes.items[*process].pid == mark->pid)
            return true;
    return false;
}

double measured_pace(const struct model *model)
{
    const struct timeline *timeline = model->timeline;
    const struct iterations *steps = model->iterations;
    if (!steps->count)
        return 0;
    int64_t span = intervals_length(&steps->steady), slight = span / SLIGHT_PART;
    const struct untraced_mark *first = NULL, *last = NULL;
    bool is_level = false;
    ARRAY_EACH (mark, &model->trace->untraced_marks) {
        if (mark->traced < steps->on_host.start || !is_of_device(timeline, mark))
            continue;
        first = first ? first : mark;
        bool is_in_steps = mark->traced < steps->on_host.end;
        if (!is_in_steps &&
            (is_level || mark->traced > ARRAY_LAST(&steps->steady.list)->end + slight))
            break;
        is_level =
            backlog_at(timeline, mark->traced) <= backlog_at(timeline, first->traced) + slight;
        last = is_level ? mark : last;
    }
    if (!last || (last->traced - first->traced) * 2 < span || last->untraced <= first->untraced)
        return 0;
    return (double)(last->untraced - first->untraced) / (double)(last->traced - first->traced);
}
