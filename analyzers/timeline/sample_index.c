#include "sample_index.h"

#include "src/base/sort.h"
#include "src/base/units.h"

/* Taking over a batch that is ready takes less. */
#define LEAST_BATCH_WAIT (2 * MILLISECOND)

/* So many samples are added up sooner than their sum is looked for. */
enum { BLOCK = 32 };

static struct sampled_thread describe(struct sample_index *index, const struct thread *thread)
{
    enum { ENOUGH = 1024 };
    int64_t weights[ENOUGH], time[2] = {0};
    size_t count = 0;
    for (uint32_t at = thread->first_sample; at < thread->end_sample; at++) {
        const struct sample *sample = &index->trace->samples.items[at];
        index->bottlenecks |= 1u << sample_bottleneck(index, sample);
        index->purposes |= 1u << index->stacks[sample->stack].purpose;
        time[index->stacks[sample->stack].own != 0] += sample->end - sample->start + sample->weight;
        if (sample->weight && count < ENOUGH)
            weights[count++] = sample->weight;
    }
    return (struct sampled_thread){select_percentile(weights, count, 50), time[1] <= time[0]};
}

/* The frame that made a system call, or that ran for want of one that shows. */
static uint32_t calling_frame(const struct trace *trace, uint32_t stack)
{
    const struct frame *frame = &trace->frames.items[stack];
    return frame->module && starts_with(trace_name(trace, frame->module), "libc.") ? frame->caller
                                                                                   : stack;
}

/* A write to the page cache runs and never blocks. A line that also blocks in writes is a write. */
static void find_writing_lines(struct sample_index *index)
{
    enum { LEAST_PART = 10 };
    const struct trace *trace = index->trace;
    OWNED int64_t *surplus = allocate(trace->frames.count, sizeof *surplus);
    ARRAY_EACH (sample, &trace->samples) {
        int64_t time = (sample->end - sample->start) / LEAST_PART + sample->weight / LEAST_PART;
        if (sample->activity == ACTIVITY_FILE_WRITE)
            surplus[calling_frame(trace, sample->stack)] += time;
        else if (sample->activity == ACTIVITY_RUNNING)
            surplus[calling_frame(trace, sample->stack)] -= time / LEAST_PART;
    }
    ARRAY_EACH (sample, &trace->samples) {
        uint32_t caller = calling_frame(trace, sample->stack);
        if (sample->activity == ACTIVITY_RUNNING && trace->frames.items[caller].line &&
            surplus[caller] > 0 && !index->stacks[sample->stack].purpose)
            index->stacks[sample->stack].purpose = PURPOSE_WRITE;
    }
}

/* Only some samples of a Python line have native frames. Those tell what the others are in. */
static void find_rank_lines(struct sample_index *index)
{
    const struct trace *trace = index->trace;
    OWNED int64_t *surplus = allocate(trace->frames.count, sizeof *surplus);
    OWNED uint32_t *calls = allocate(trace->frames.count, sizeof *calls);
    ARRAY_EACH (sample, &trace->samples) {
        struct stack_facts facts = index->stacks[sample->stack];
        if (facts.own == sample->stack || !frame_is_python(&trace->frames.items[facts.own]))
            continue;
        surplus[facts.own] += facts.rank_call == RANK_CALL_SPINS ? 1 : -1;
        calls[facts.own] = facts.rank_call == RANK_CALL_SPINS ? facts.rank_frame : calls[facts.own];
    }
    for (uint32_t frame = 1; frame < trace->frames.count; frame++)
        if (surplus[frame] > 0) {
            index->stacks[frame].rank_call = RANK_CALL_SPINS;
            index->stacks[frame].rank_frame = calls[frame];
        }
}

/* Every helper asks about its main thread's waits, over all the time in which it made no call. */
static void sum_gpu_waits(struct sample_index *index)
{
    int64_t total = 0;
    ARRAY_EACH (sample, &index->trace->samples) {
        if ((sample - index->trace->samples.items) % BLOCK == 0)
            *ARRAY_PUSH(&index->gpu_waits) = total;
        if (sample_bottleneck(index, sample) == BOTTLENECK_GPU)
            total += sample->end - sample->start + sample->weight;
    }
}

void sample_index_init(struct sample_index *index, const struct trace *trace,
                       const uint32_t *main_threads)
{
    *index = (struct sample_index){trace};
    if (trace->samples.count == 0)
        return;
    index->stacks = stack_index_create(trace);
    find_writing_lines(index);
    find_rank_lines(index);
    index->threads = allocate(trace->threads.count, sizeof *index->threads);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        index->threads[i] = describe(index, &trace->threads.items[i]);
        index->threads[i].is_helper &= main_threads[trace->threads.items[i].process] != i;
    }
    if (index->bottlenecks & BOTTLENECK(GPU))
        sum_gpu_waits(index);
}

void sample_index_deinit(struct sample_index *index)
{
    release(index->stacks);
    release(index->threads);
    release(index->is_own_work);
    array_deinit(&index->gpu_waits);
}

void sample_take_as_own_work(struct sample_index *index, const struct sample *sample)
{
    if (!index->is_own_work)
        index->is_own_work = allocate(index->trace->samples.count, sizeof *index->is_own_work);
    index->is_own_work[sample - index->trace->samples.items] = true;
    index->bottlenecks |= BOTTLENECK(WORK);
}

static bool is_own_work(const struct sample_index *index, const struct sample *sample)
{
    return index->is_own_work && index->is_own_work[sample - index->trace->samples.items];
}

enum purpose sample_purpose(const struct sample_index *index, const struct sample *sample)
{
    enum purpose purpose = index->stacks[sample->stack].purpose;
    if (purpose != PURPOSE_HANDOVER)
        return purpose;
    return sample_is_parked(sample) && sample->end - sample->start >= LEAST_BATCH_WAIT
               ? PURPOSE_NEXT_BATCH
               : PURPOSE_OWN_WORK;
}

bool sample_waits_for_rank(const struct sample_index *index, const struct sample *sample)
{
    enum rank_call call = index->stacks[sample->stack].rank_call;
    return call >= RANK_CALL_BLOCKS ? sample_is_parked(sample) : call && call != RANK_CALL_FILE;
}

enum bottleneck sample_bottleneck(const struct sample_index *index, const struct sample *sample)
{
    if (sample_waits_for_rank(index, sample))
        return BOTTLENECK_RANK;
    if (is_own_work(index, sample))
        return BOTTLENECK_WORK;
    static const enum bottleneck by_activity[ACTIVITY_COUNT] = {
        [ACTIVITY_GC] = BOTTLENECK_GC,           [ACTIVITY_GIL] = BOTTLENECK_GIL,
        [ACTIVITY_CPU] = BOTTLENECK_CPU,         [ACTIVITY_LOCK] = BOTTLENECK_INPUT,
        [ACTIVITY_FILE_READ] = BOTTLENECK_INPUT, [ACTIVITY_FILE_WRITE] = BOTTLENECK_OUTPUT,
        [ACTIVITY_PEER_READ] = BOTTLENECK_INPUT, [ACTIVITY_PEER_WRITE] = BOTTLENECK_OUTPUT};
    enum bottleneck bottleneck = by_activity[sample->activity];
    enum purpose purpose = sample_purpose(index, sample);
    /* Importing and compiling bring their own collections, which go when they do. */
    if (bottleneck >= BOTTLENECK_GC &&
        !(bottleneck == BOTTLENECK_GC && (purpose == PURPOSE_IMPORT || purpose == PURPOSE_COMPILE)))
        return bottleneck;
    switch (purpose) {
    case PURPOSE_OWN_WORK:
    case PURPOSE_POOL:
    case PURPOSE_IMPORT:
        return BOTTLENECK_WORK;
    case PURPOSE_READ:
    case PURPOSE_REQUEST:
    case PURPOSE_NEXT_BATCH:
    case PURPOSE_RESTART:
        return BOTTLENECK_INPUT;
    case PURPOSE_WRITE:
        return BOTTLENECK_OUTPUT;
    case PURPOSE_GPU_RESULT:
        return BOTTLENECK_GPU;
    case PURPOSE_COMPILE:
        return BOTTLENECK_COMPILE;
    default:
        return bottleneck;
    }
}

bool sample_is_paced(const struct sample_index *index, const struct sample *sample)
{
    enum purpose purpose = sample_purpose(index, sample);
    if (purpose == PURPOSE_OWN_WORK || purpose == PURPOSE_POOL || purpose == PURPOSE_IMPORT ||
        purpose == PURPOSE_REQUEST || purpose == PURPOSE_GPU_RESULT || purpose == PURPOSE_COMPILE ||
        purpose == PURPOSE_RESTART || is_own_work(index, sample) ||
        sample_waits_for_rank(index, sample))
        return false;
    if (sample->activity == ACTIVITY_UNSEEN)
        return purpose == PURPOSE_NEXT_BATCH && sample->end - sample->start >= LEAST_BATCH_WAIT;
    /* With a call to its name, such as ioctl, it is known to be none of the waits. */
    if (sample->activity == ACTIVITY_BLOCKED)
        return !index->trace->frames.items[sample->stack].module;
    return sample_is_parked(sample) || sample->activity == ACTIVITY_PEER_WRITE;
}

int64_t sample_cover(const struct sample *sample, int64_t start, int64_t end)
{
    return max64(0, min64(end, sample->end) - max64(start, sample->start));
}

int64_t sample_vote(const struct sample *sample, int64_t start, int64_t end)
{
    int64_t halves = (start <= sample->start && sample->start < end) +
                     (start <= sample->end && sample->end < end);
    return halves * sample->weight / 2;
}

/* Looks are up to a quarter of a period further apart than on average. */
const struct sample *sample_near(const struct sample_index *index, uint32_t thread, int64_t time)
{
    const struct sample *all = index->trace->samples.items;
    const struct thread *owner = &index->trace->threads.items[thread];
    uint32_t at = trace_sample_from(index->trace, thread, time);
    int64_t ahead = at < owner->end_sample ? all[at].start - time : INT64_MAX,
            behind = at > owner->first_sample ? time - all[at - 1].end : INT64_MAX;
    if (ahead <= behind)
        return at < owner->end_sample && ahead <= all[at].weight * 5 / 8 ? &all[at] : NULL;
    return behind <= all[at - 1].weight * 5 / 8 ? &all[at - 1] : NULL;
}

bool sample_shows(const struct sample_index *index, uint32_t thread, int64_t time,
                  enum purpose purpose)
{
    const struct sample *sample =
        index->purposes >> purpose & 1 ? sample_near(index, thread, time) : NULL;
    return sample && index->stacks[sample->stack].purpose == purpose;
}

/* Moves `*at`, a block's start, to the last such before `end`. Returns the GPU waits passed. */
static int64_t skip_blocks(const struct sample_index *index, uint32_t *at, uint32_t end)
{
    uint32_t first = *at / BLOCK, last = end > *at ? (end - 1) / BLOCK : first;
    *at = last * BLOCK;
    return index->gpu_waits.items[last] - index->gpu_waits.items[first];
}

int64_t samples_time(const struct sample_index *index, uint32_t thread, int64_t start, int64_t end,
                     enum bottleneck bottleneck)
{
    int64_t total = 0;
    if (!(index->bottlenecks >> bottleneck & 1) || start >= end)
        return 0;
    const struct trace *trace = index->trace;
    for (uint32_t at = trace_sample_from(trace, thread, start);
         at < trace->threads.items[thread].end_sample && trace->samples.items[at].start < end;
         at++) {
        if (bottleneck == BOTTLENECK_GPU && at % BLOCK == 0 &&
            trace->samples.items[at].start >= start)
            total += skip_blocks(index, &at, trace_sample_from(trace, thread, end));
        const struct sample *sample = &trace->samples.items[at];
        if (sample_bottleneck(index, sample) == bottleneck)
            total += sample_cover(sample, start, end) + sample_vote(sample, start, end);
    }
    return min64(total, end - start);
}
