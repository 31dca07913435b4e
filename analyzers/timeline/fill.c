#include "fill.h"

#include <math.h>

#include "vendor.h"

/* No GPU runs more kernels at once. */
enum { MOST_RUNNING = 128 };

/* A multiprocessor issues for four warps at a time, and needs some for each to hide its latencies.
 */
enum { THREADS_AT_FULL_SPEED = 512 };

struct sweep {
    struct {
        int64_t end, multiprocessors;
    } running[MOST_RUNNING];
    size_t count;
    int64_t time, asked; /* the multiprocessors that those running can use */
    double computing, used;
};

static void sweep_until(struct sweep *sweep, const struct timeline *timeline, int64_t all,
                        int64_t until)
{
    while (sweep->count && sweep->time < until) {
        int64_t next = until;
        for (size_t i = 0; i < sweep->count; i++)
            next = min64(next, sweep->running[i].end);
        double length = (double)intervals_overlap(&timeline->window, sweep->time, next);
        sweep->computing += length;
        sweep->used += length * (double)min64(sweep->asked, all);
        sweep->time = next;
        for (size_t i = sweep->count; i-- > 0;)
            if (sweep->running[i].end <= next) {
                sweep->asked -= sweep->running[i].multiprocessors;
                sweep->running[i] = sweep->running[--sweep->count];
            }
    }
    sweep->time = until;
}

/* A whole graph, and a kernel of unknown size, may have had it all. */
double fill_of_window(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    int64_t all = trace->devices.items[timeline->device].multiprocessors;
    struct sweep sweep = {0};
    bool has_sizes = false;
    for (const struct operation *operation = timeline->operations;
         all > 0 && operation < timeline->operations + timeline->count; operation++) {
        enum operation_kind kind = operation_type(trace, operation)->kind;
        if ((kind != OP_KERNEL && kind != OP_GRAPH) ||
            timeline->host->facts.is_communication[operation->type])
            continue;
        bool has_size = kind == OP_KERNEL && operation->amount > 0;
        has_sizes |= has_size || kind == OP_GRAPH;
        sweep_until(&sweep, timeline, all, operation->start);
        size_t slot = sweep.count < MOST_RUNNING ? sweep.count++ : 0;
        bool is_crowded = slot == 0 && sweep.count == MOST_RUNNING;
        int64_t multiprocessors = has_size && !is_crowded ? min64(operation->amount, all) : all;
        sweep.asked += multiprocessors - (is_crowded ? sweep.running[0].multiprocessors : 0);
        sweep.running[slot].end =
            max64(operation->end, is_crowded ? sweep.running[0].end : INT64_MIN);
        sweep.running[slot].multiprocessors = multiprocessors;
    }
    sweep_until(&sweep, timeline, all, INT64_MAX);
    return has_sizes && sweep.computing > 0
               ? ceil(10000 * sweep.used / sweep.computing / (double)all) / 10000
               : -1;
}

double fill_room_for(const struct timeline *timeline, const struct operation *kernel)
{
    const struct device *device = &timeline->trace->devices.items[timeline->device];
    struct block_shape block = operation_type(timeline->trace, kernel)->block;
    if (kernel->amount <= 0 || kernel->amount >= device->multiprocessors)
        return 1;
    int64_t blocks = block.threads ? min64(vendor_resident_blocks(device, block),
                                           THREADS_AT_FULL_SPEED / block.threads)
                                   : 1;
    return share_of(device->multiprocessors * max64(1, blocks), kernel->amount);
}
