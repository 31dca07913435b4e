#include "kernel_time.h"

#include "src/trace/stacks.h"

enum { MOST_WAITING = 1 << 14 };
#define NEARLY_ALWAYS 0.7

static uint32_t without_libc(const struct trace *trace, uint32_t stack)
{
    const struct frame *frame = &trace->frames.items[stack];
    return starts_with(trace_name(trace, frame->module), "libc.") ? frame->caller : stack;
}

/* Counts one more side of the neighbour's function, and returns how often it has kernel time. */
static double count_side(struct kernel_time *time, struct neighbour side, const struct trace *trace)
{
    if (!side.stack || side.is_in_cuda)
        return 0;
    const struct frame *frame = &trace->frames.items[side.stack];
    const uint32_t key[] = {frame->caller, frame->function};
    struct function_sides *sides = TABLE_ROW(&time->functions, &key);
    sides->all++;
    sides->in_kernel += time->waiting.count > 0;
    return (double)sides->in_kernel / sides->all;
}

static uint32_t common_function(struct trace *trace, uint32_t one, uint32_t other)
{
    const struct frame *frames = trace->frames.items;
    while (one && other &&
           (frames[one].caller != frames[other].caller ||
            frames[one].function != frames[other].function)) {
        uint32_t *deeper = frames[one].caller > frames[other].caller ? &one : &other;
        *deeper = frames[*deeper].caller;
    }
    if (!one || !other)
        return 0;
    struct frame found = frames[one];
    found.line = 0;
    return trace_frame(trace, found);
}

static void hand_out(struct kernel_time *time, uint32_t stack, struct trace *trace)
{
    stack = stack_push(trace, stack, &(struct named_frame){KERNEL_FRAME, "", "libc.so.6", 0});
    ARRAY_EACH (sample, &time->waiting) {
        sample->stack = stack;
        *ARRAY_PUSH(&trace->samples) = *sample;
    }
    time->waiting.count = 0;
}

void kernel_time_add(struct kernel_time *time, const struct sample *sample, struct trace *trace)
{
    if (time->waiting.count == MOST_WAITING)
        hand_out(time, 0, trace);
    *ARRAY_PUSH(&time->waiting) = *sample;
}

void kernel_time_pass(struct kernel_time *time, struct neighbour next, struct trace *trace)
{
    struct neighbour last = time->last, bare = {without_libc(trace, next.stack), next.is_in_cuda};
    last.stack = without_libc(trace, last.stack);
    double before = count_side(time, last, trace), after = count_side(time, bare, trace);
    time->last = next;
    if (time->waiting.count == 0)
        return;
    if (before >= NEARLY_ALWAYS || after >= NEARLY_ALWAYS)
        hand_out(time, before > after ? last.stack : bare.stack, trace);
    else if (last.is_in_cuda && bare.is_in_cuda)
        hand_out(time, 0, trace);
    else
        hand_out(time, common_function(trace, last.stack, bare.stack), trace);
}

void kernel_time_finish(struct kernel_time *time, struct trace *trace)
{
    if (time->waiting.count)
        hand_out(time, 0, trace);
    array_deinit(&time->waiting);
    table_deinit(&time->functions);
}
