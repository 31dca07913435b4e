#include "dispatch.h"

#include "vendor.h"

struct histogram {
    uint32_t *counts; /* by nanosecond; NULL until the first sample */
    size_t total;
};

static void add_sample(struct histogram *histogram, int64_t delay)
{
    if (delay > DISPATCH_CAP)
        return;
    if (!histogram->counts)
        histogram->counts = allocate(DISPATCH_CAP + 1, sizeof *histogram->counts);
    histogram->counts[max64(delay, 0)]++;
    histogram->total++;
}

static int64_t percentile(const struct histogram *histogram, size_t percent, int64_t otherwise)
{
    size_t rank = (histogram->total * percent + 99) / 100, seen = 0;
    for (int64_t delay = 0; histogram->counts && delay <= DISPATCH_CAP; delay++)
        if ((seen += histogram->counts[delay]) >= rank)
            return delay;
    return otherwise;
}

void dispatch_learn(struct dispatch *dispatch, const struct timeline *timeline,
                    const struct stream_holds *holds, const struct clock_offsets *offsets)
{
    /*
     * A launch that returned just before the gap still shows its latency, so `settled` leaves it
     * out.
     */
    struct histogram queued[OP_KIND_COUNT][OP_KIND_COUNT] = {{{0}}},
                     settled[OP_KIND_COUNT][OP_KIND_COUNT] = {{{0}}};
    struct histogram late[OP_KIND_COUNT] = {{0}};
    struct idle_stretch gap;
    for (struct idle_cursor cursor = {0}; timeline_next_idle(timeline, &cursor, &gap);) {
        if (!gap.after || gap.after->launch == NONE)
            continue;
        struct stream_hold hold = stream_hold_of(holds, timeline, gap.after);
        if (hold.callback != NONE || hold.waits)
            continue;
        int64_t returned =
            timeline_launch(timeline, gap.after)->end - clock_offset_at(offsets, gap.end);
        unsigned after = operation_type(timeline->trace, gap.after)->kind;
        if (returned > gap.start) {
            add_sample(&late[after], gap.end - returned);
        } else if (gap.before && gap.before->end == gap.start &&
                   gap.before->launch != gap.after->launch) {
            unsigned before = operation_type(timeline->trace, gap.before)->kind;
            add_sample(&queued[before][after], gap.end - gap.start);
            if (returned + DISPATCH_UNSEEN <= gap.start)
                add_sample(&settled[before][after], gap.end - gap.start);
        }
    }
    for (unsigned after = 0; after < OP_KIND_COUNT; after++) {
        dispatch->latency[after] = (struct delay){percentile(&late[after], 50, LAUNCH_LATENCY),
                                                  percentile(&late[after], 95, DISPATCH_UNSEEN)};
        release(late[after].counts);
        for (unsigned before = 0; before < OP_KIND_COUNT; before++) {
            dispatch->between[before][after] = (struct delay){
                percentile(&settled[before][after], 50, vendor_dispatch_gap(before, after)),
                percentile(&queued[before][after], 95, DISPATCH_UNSEEN)};
            release(queued[before][after].counts);
            release(settled[before][after].counts);
        }
    }
}
