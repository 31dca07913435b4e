#include "room.h"

#include <math.h>

#include "analyzers/timeline/fill.h"
#include "src/base/units.h"

enum {
    MEMSET_BLOCK_BYTES =
        64 << 10,       /* a memset runs as a kernel, and a small one as a small kernel */
    MOST_RUNNING = 128, /* no GPU runs more kernels at once */
};

struct demand demand_of(const struct timeline *timeline, const struct operation *operation)
{
    const struct operation_type *type = operation_type(timeline->trace, operation);
    if (type->kind == OP_COPY)
        return (struct demand){type->direction == COPY_TO_DEVICE ? ENGINE_UPLOADS
                               : type->direction == COPY_TO_HOST ? ENGINE_DOWNLOADS
                                                                 : NO_ENGINE,
                               1};
    int64_t multiprocessors = timeline->trace->devices.items[timeline->device].multiprocessors;
    int64_t blocks = type->kind == OP_MEMSET   ? operation->amount / MEMSET_BLOCK_BYTES
                     : type->kind == OP_KERNEL ? operation->amount
                                               : 0;
    /* A collective has few blocks, but its time is the other ranks' to save. */
    bool is_known = (blocks > 0 || (type->kind == OP_MEMSET && operation->amount >= 0)) &&
                    !timeline->host->facts.is_communication[operation->type];
    return (struct demand){ENGINE_KERNELS, is_known && blocks < multiprocessors
                                               ? share_of(blocks, multiprocessors)
                                               : 1};
}

/* One engine's operations, fed in order of start. */
struct sweep {
    struct running {
        int64_t end;
        double share;
    } running[MOST_RUNNING];
    size_t count;
    int64_t time, busy;
    double held, asked, used; /* sums of durations: whole, by share, and by the share there was */
};

static void sweep_until(struct sweep *sweep, int64_t until)
{
    while (sweep->count && sweep->time < until) {
        double share = 0;
        int64_t next = until;
        for (size_t i = 0; i < sweep->count; i++) {
            share += sweep->running[i].share;
            next = min64(next, sweep->running[i].end);
        }
        sweep->busy += next - sweep->time;
        sweep->held += (double)sweep->count * (double)(next - sweep->time);
        sweep->asked += share * (double)(next - sweep->time);
        sweep->used += (share < 1 ? share : 1) * (double)(next - sweep->time);
        sweep->time = next;
        for (size_t i = sweep->count; i-- > 0;)
            if (sweep->running[i].end <= next)
                sweep->running[i] = sweep->running[--sweep->count];
    }
    sweep->time = until;
}

static void sweep_add(struct sweep *sweep, int64_t start, int64_t end, double share)
{
    sweep_until(sweep, start);
    if (sweep->count < MOST_RUNNING)
        sweep->running[sweep->count++] = (struct running){end, share};
    else
        sweep->running[0] = (struct running){max64(end, sweep->running[0].end), 1};
}

static bool has_several_streams(const struct timeline *timeline)
{
    uint32_t stream = NONE;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (operation->stream == stream || !timeline_in_window(timeline, operation))
            continue;
        if (stream != NONE)
            return true;
        stream = operation->stream;
    }
    return false;
}

bool room_is_wasted_by(const struct timeline *timeline, const struct operation *operation)
{
    enum { SMALL_PART = 3 };
    /* Shorter kernels cost what their launches do, whatever their size. */
    const int64_t shortest = 10 * MICROSECOND;
    const struct trace *trace = timeline->trace;
    return operation->end - operation->start >= shortest && operation->amount > 0 &&
           operation->amount <=
               trace->devices.items[timeline->device].multiprocessors / SMALL_PART &&
           operation_type(trace, operation)->kind == OP_KERNEL &&
           !timeline->host->facts.is_communication[operation->type];
}

static void count_small_launches(struct room *room, const struct timeline *timeline,
                                 const struct iterations *steps)
{
    const struct intervals *span = steps->count ? &steps->steady : &timeline->window;
    for (const struct operation *kernel = timeline->operations;
         kernel < timeline->operations + timeline->count; kernel++) {
        if (!room_is_wasted_by(timeline, kernel))
            continue;
        if (!room->small_launches)
            room->small_launches =
                allocate(operation_identity_limit(timeline->trace), sizeof *room->small_launches);
        if (intervals_touch(span, kernel->start, kernel->end))
            room->small_launches[operation_identity(timeline->trace, kernel)] +=
                1 / fmax(1, (double)steps->count);
    }
}

double room_side_by_side(const struct room *room, const struct timeline *timeline,
                         const struct operation *kernel)
{
    double launches = round(room->small_launches[operation_identity(timeline->trace, kernel)]),
           fitting = fill_room_for(timeline, kernel);
    return fmax(1, (launches > 1 ? fmin(launches, fitting) : fitting) * room->overlap);
}

void room_deinit(struct room *room)
{
    release(room->small_launches);
}

void room_measure(struct room *room, const struct timeline *timeline,
                  const struct iterations *steps)
{
    *room = (struct room){
        .several_streams = has_several_streams(timeline), .crowding = {1, 1, 1}, .overlap = 1};
    count_small_launches(room, timeline, steps);
    if (!room->several_streams)
        return;
    OWNED struct sweep *sweeps = allocate(ENGINE_COUNT, sizeof *sweeps);
    OWNED double(*largest)[ENGINE_COUNT] = allocate(timeline->streams->rows.count, sizeof *largest);
    int64_t first = timeline->window.list.items[0].start,
            last = ARRAY_LAST(&timeline->window.list)->end;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        struct demand demand = demand_of(timeline, operation);
        if (demand.engine == NO_ENGINE || !timeline_in_window(timeline, operation))
            continue;
        sweep_add(&sweeps[demand.engine], max64(operation->start, first),
                  min64(operation->end, last), demand.share);
        double *share = &largest[timeline_stream_of(timeline, operation)][demand.engine];
        if (demand.share > *share)
            *share = demand.share;
    }
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        double most = 0;
        for (size_t stream = 0; stream < timeline->streams->rows.count; stream++)
            most += largest[stream][engine];
        sweep_until(&sweeps[engine], last);
        room->contested[engine] = most > 1;
        room->crowding[engine] =
            sweeps[engine].asked > 0 ? sweeps[engine].used / sweeps[engine].asked : 1;
    }
    const struct sweep *kernels = &sweeps[ENGINE_KERNELS];
    room->overlap = kernels->held > 0 ? (double)kernels->busy / kernels->held : 1;
    room->spare = kernels->busy - (int64_t)kernels->used;
}
