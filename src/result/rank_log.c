#include "rank_log.h"

/* Sums of a few such times cannot overflow. It is 36 years. */
#define LONGEST (INT64_C(1) << 60)

static int64_t curve_before(const struct curve *curve, int64_t time)
{
    const struct curve_stretch *all = curve->stretches.items;
    size_t next = 0;
    SKIP_WHILE(next, curve->stretches.count, all[at].end <= time);
    int64_t before = next ? all[next - 1].total : 0;
    if (next == curve->stretches.count || all[next].start >= time)
        return before;
    double part = (double)(time - all[next].start) / (double)(all[next].end - all[next].start);
    return before + (int64_t)(part * (double)(all[next].total - before));
}

int64_t curve_between(const struct curve *curve, int64_t start, int64_t end)
{
    return start < end ? curve_before(curve, end) - curve_before(curve, start) : 0;
}

static bool is_within(int64_t value, int64_t least, int64_t limit)
{
    return value >= least && value < limit;
}

static bool curve_is_sound(const struct curve *curve)
{
    struct curve_stretch last = {0, -LONGEST, 0};
    ARRAY_EACH (stretch, &curve->stretches) {
        if (stretch->start < last.end || !is_within(stretch->end, stretch->start, LONGEST) ||
            !is_within(stretch->total, last.total, LONGEST))
            return false;
        last = *stretch;
    }
    return true;
}

bool rank_log_is_sound(const struct rank_log *log)
{
    int64_t meetings = (int64_t)log->meetings.count, last = -LONGEST;
    bool sound = log->device >= 0 && is_within(log->job_size, 0, LARGEST_JOB + 1) &&
                 is_within(log->epoch, -4 * LONGEST, 4 * LONGEST) &&
                 is_within(log->start, -LONGEST, LONGEST) &&
                 is_within(log->end, log->start, LONGEST) && curve_is_sound(&log->compute) &&
                 curve_is_sound(&log->queued);
    ARRAY_EACH (mark, &log->marks)
        sound &= is_within(*mark, -LONGEST, LONGEST);
    ARRAY_EACH (meeting, &log->meetings) {
        sound &= is_within(meeting->start, last, LONGEST) &&
                 is_within(meeting->end, meeting->start, LONGEST) &&
                 is_within(meeting->kind, 0, MEETING_KIND_COUNT) &&
                 is_within(meeting->line, 0, (int64_t)log->lines.count);
        last = meeting->start;
    }
    last = 0;
    ARRAY_EACH (tie, &log->ties) {
        sound &= is_within(tie->meeting, last, meetings) &&
                 is_within(tie->channel, 0, (int64_t)log->channels.count) &&
                 is_within(tie->bytes, 0, LONGEST) && tie->number >= 0;
        last = tie->meeting;
    }
    last = 0;
    ARRAY_EACH (way, &log->ways) {
        sound &= is_within(way->meeting, last, meetings) &&
                 is_within(way->source, -1, way->meeting) && is_within(way->slack, 0, LONGEST) &&
                 is_within(way->idle, 0, way->slack + 1);
        last = way->meeting;
    }
    ARRAY_EACH (gain, &log->gains)
        sound &= gain->finding.device == log->device && curve_is_sound(&gain->idle) &&
                 is_within(gain->finding.saving_ns, 0, LONGEST) &&
                 gain->finding.untraced_saving_ns < LONGEST;
    return sound;
}
