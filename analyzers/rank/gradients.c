/*
 * DistributedDataParallel reduces the gradients in every backward pass that is not under no_sync().
 * That is needless in a pass that another follows with no optimizer's step between them.
 */
#include "meetings.h"

/* The kernels of PyTorch's foreach and fused optimizers, and of Apex, DeepSpeed and bitsandbytes.
 */
#define OPTIMIZER_KERNELS "*multi_tensor_apply*|*[Aa]dam*|*[Oo]ptimizer*|*sgd*|*SGD*"

static bool uses_ddp(const struct trace *trace)
{
    ARRAY_EACH (name, &trace->names.all)
        if (strcmp(name->string, "DistributedDataParallel.forward") == 0 ||
            strcmp(name->string, "_run_ddp_forward") == 0)
            return true;
    return false;
}

static bool is_on_main_thread(const struct timeline *timeline, uint32_t thread)
{
    return thread == NONE || host_main_thread(timeline->host, thread) == thread;
}

static bool is_all_reduce(const struct meetings *meetings, const struct found_meeting *found)
{
    return found->is_for_gradients || is_among(meetings->lines.items[found->meeting.line].call,
                                               "*[Aa]ll[Rr]educe|*all_reduce");
}

/* What the main thread launches between two reductions. */
struct between {
    bool anything, optimizer;
};

static struct between look_between(const struct timeline *timeline, const bool *optimizes,
                                   int64_t start, int64_t end)
{
    struct between between = {0};
    for (size_t at = timeline_launched_from(timeline, 0, start); at < timeline->count; at++) {
        const struct operation *operation = timeline_launched(timeline, at);
        const struct call *launch = timeline_launch(timeline, operation);
        if (timeline_launch_time(timeline, operation) >= end)
            break;
        between.anything |= launch && is_on_main_thread(timeline, launch->thread);
        between.optimizer |= optimizes[operation->type];
    }
    return between;
}

/* The backward pass has a thread of its own. A model that is split reduces in the forward one too.
 */
void mark_needless_meetings(struct meetings *meetings)
{
    const struct timeline *timeline = meetings->model->timeline;
    const struct trace *trace = timeline->trace;
    if (!meetings->all.count || !uses_ddp(trace))
        return;
    OWNED bool *optimizes = allocate(trace->types.count, sizeof *optimizes);
    for (size_t type = 0; type < trace->types.count; type++)
        optimizes[type] =
            is_among(trace_name(trace, trace->types.items[type].name), OPTIMIZER_KERNELS);
    const struct found_meeting *next = NULL;
    bool reduces_forward = false;
    size_t optimizer_steps = 0;
    for (size_t i = meetings->all.count; i-- > 0;) {
        struct found_meeting *found = &meetings->all.items[i];
        if (!is_all_reduce(meetings, found))
            continue;
        if (!found->is_for_gradients && is_on_main_thread(timeline, found->thread)) {
            reduces_forward = true;
            continue;
        }
        struct between between =
            look_between(timeline, optimizes, found->on_host, next ? next->on_host : INT64_MAX);
        optimizer_steps += between.optimizer;
        found->meeting.needless = next && !between.optimizer &&
                                  (between.anything ? !reduces_forward : next->meeting.needless);
        next = found;
        reduces_forward = false;
    }
    /* Otherwise the optimizer is one that is not known by its kernels. */
    if (optimizer_steps * 2 < (size_t)max64(1, (int64_t)meetings->model->iterations->count))
        ARRAY_EACH (found, &meetings->all)
            found->meeting.needless = false;
}
