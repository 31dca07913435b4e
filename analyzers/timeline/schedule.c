#include "schedule.h"

/* Threads whose calls overlap at more than one change of thread in this many run side by side. */
enum { SWITCHES_AN_OVERLAP = 20 };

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
    ARRAY_EACH (index, &schedule->order->calls) {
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
        if (all[schedule->actors[thread]].overlaps * SWITCHES_AN_OVERLAP >
            all[schedule->actors[thread]].switches)
            schedule->actors[thread] = thread;
}

void schedule_init(struct schedule *schedule, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    *schedule = (struct schedule){.timeline = timeline,
                                  .actors = allocate(trace->threads.count, sizeof(uint32_t))};
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        schedule->actors[thread] = thread;
    for (size_t process = 0; process < trace->processes.count; process++) {
        if (!timeline->uses_device[process])
            continue;
        schedule->order = &timeline->host->facts.by_time[process];
        if (timeline->process_count > 1)
            ARRAY_EACH (call, &schedule->order->calls)
                *ARRAY_PUSH(&schedule->merged.calls) = *call;
    }
    if (timeline->process_count > 1) {
        call_list_sort(&schedule->merged, trace);
        schedule->order = &schedule->merged;
    }
    if (join_by_stream(schedule))
        part_concurrent_threads(schedule);
}

void schedule_deinit(struct schedule *schedule)
{
    array_deinit(&schedule->merged.calls);
    free(schedule->actors);
}
