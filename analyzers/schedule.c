#include "schedule.h"

#include "src/base/sort.h"

static int compare_by_time(const void *a, const void *b, const void *trace)
{
    return compare_call_times(trace, *(const uint32_t *)a, *(const uint32_t *)b);
}

static uint32_t root_of(uint32_t *actors, uint32_t thread)
{
    while (actors[thread] != thread)
        thread = actors[thread] = actors[actors[thread]];
    return thread;
}

static bool join_by_stream(struct schedule *schedule)
{
    const struct timeline *timeline = schedule->timeline;
    OWNED uint32_t *feeders =
        allocate(timeline->trace->streams.count, sizeof *feeders); /* thread + 1 */
    bool joined = false;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        const struct call *launch = timeline_launch(timeline, operation);
        uint32_t *feeder = &feeders[operation->stream];
        if (!launch)
            continue;
        if (*feeder && *feeder - 1 != launch->thread) {
            schedule->actors[root_of(schedule->actors, launch->thread)] =
                root_of(schedule->actors, *feeder - 1);
            joined = true;
        }
        *feeder = launch->thread + 1;
    }
    return joined;
}

/* Threads that are often inside CUDA at the same moment are not taking turns. */
static void part_concurrent_threads(struct schedule *schedule)
{
    const struct trace *trace = schedule->timeline->trace;
    OWNED struct turns {
        int64_t end;
        uint32_t thread;
        size_t switches, overlaps;
    } *all = allocate(trace->threads.count, sizeof *all);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        schedule->actors[thread] = root_of(schedule->actors, thread);
        all[thread] = (struct turns){INT64_MIN, NONE, 0, 0};
    }
    ARRAY_EACH (index, &schedule->order) {
        const struct call *call = &trace->calls.items[*index];
        struct turns *turns = &all[schedule->actors[call->thread]];
        if (turns->thread != call->thread) {
            turns->switches++;
            turns->overlaps += call->start < turns->end;
        }
        turns->thread = call->thread;
        turns->end = max64(turns->end, call->end);
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        if (all[schedule->actors[thread]].overlaps * 20 > all[schedule->actors[thread]].switches)
            schedule->actors[thread] = thread;
}

void schedule_init(struct schedule *schedule, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    *schedule = (struct schedule){.timeline = timeline,
                                  .actors = allocate(trace->threads.count, sizeof(uint32_t))};
    size_t active_threads = 0;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct thread *thread = &trace->threads.items[i];
        schedule->actors[i] = i;
        if (!timeline->uses_device[thread->process])
            continue;
        active_threads += thread->first_call < thread->end_call;
        for (uint32_t call = thread->first_call; call < thread->end_call; call++)
            *ARRAY_PUSH(&schedule->order) = call;
    }
    if (active_threads < 2)
        return;
    ARRAY_SORT(&schedule->order, compare_by_time, trace);
    if (join_by_stream(schedule))
        part_concurrent_threads(schedule);
}

void schedule_deinit(struct schedule *schedule)
{
    array_deinit(&schedule->order);
    free(schedule->actors);
}
