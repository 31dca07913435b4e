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
        allocate(timeline->streams->rows.count, sizeof *feeders); /* thread + 1 */
    bool joined = false;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        const struct call *launch = timeline_launch(timeline, operation);
        uint32_t *feeder = &feeders[timeline_stream_of(timeline, operation)];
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
    ARRAY_EACH (thread, &schedule->timeline->threads.rows) {
        schedule->actors[*thread] = root_of(schedule->actors, *thread);
        all[*thread] = (struct turns){INT64_MIN, NONE, 0, 0};
    }
    ARRAY_EACH (index, &schedule->order->calls) {
        const struct call *call = &trace->calls.items[*index];
        if (row_list_find(&schedule->borrowed, *index) != NONE)
            continue;
        struct turns *turns = &all[schedule->actors[call->thread]];
        if (turns->thread != call->thread) {
            turns->switches++;
            turns->overlaps += call->start < turns->end;
        }
        turns->thread = call->thread;
        turns->end = max64(turns->end, call->end);
    }
    ARRAY_EACH (thread, &schedule->timeline->threads.rows)
        if (all[schedule->actors[*thread]].overlaps * SWITCHES_AN_OVERLAP >
            all[schedule->actors[*thread]].switches)
            schedule->actors[*thread] = *thread;
}

/* A sync takes no lock, and only happens to end as the stretch does. */
static void borrow_holder(struct schedule *schedule, uint32_t thread, int64_t start, int64_t end)
{
    const struct timeline *timeline = schedule->timeline;
    uint32_t holder = host_holding_call(timeline->host, thread, start, end);
    const struct call *call = holder == NONE ? NULL : &timeline->trace->calls.items[holder];
    if (call && !call_is_sync(call_kind_of(timeline->trace, call).class) &&
        row_list_find(&timeline->threads, call->thread) == NONE)
        *ARRAY_PUSH(&schedule->borrowed.rows) = holder;
}

static void borrow_holders(struct schedule *schedule)
{
    const struct trace *trace = schedule->timeline->trace;
    ARRAY_EACH (index, &schedule->merged.calls) {
        const struct call *call = &trace->calls.items[*index];
        if (*index > trace->threads.items[call->thread].first_call)
            borrow_holder(schedule, call->thread, call[-1].end, call->start);
        if (host_is_stalled(schedule->timeline->host, call))
            borrow_holder(schedule, call->thread, call->start, call->end);
    }
    row_list_order(&schedule->borrowed);
    ARRAY_EACH (call, &schedule->borrowed.rows)
        *ARRAY_PUSH(&schedule->merged.calls) = *call;
}

static void find_order(struct schedule *schedule)
{
    const struct timeline *timeline = schedule->timeline;
    size_t thread_count = 0;
    ARRAY_EACH (process, &timeline->processes->rows) {
        thread_count += timeline->host->users.processes[*process].threads.rows.count;
        schedule->order = &timeline->host->facts.by_time[*process];
    }
    bool lacks_some = timeline->threads.rows.count < thread_count;
    if (!lacks_some && !timeline_is_shared(timeline))
        return;
    EACH_THREAD (thread, timeline->trace, &timeline->threads)
        for (uint32_t call = thread->first_call; call < thread->end_call; call++)
            *ARRAY_PUSH(&schedule->merged.calls) = call;
    if (lacks_some)
        borrow_holders(schedule);
    call_list_sort(&schedule->merged, timeline->trace);
    schedule->order = &schedule->merged;
}

/* Until now an actor is known by the thread that stands for it. */
static void number_actors(struct schedule *schedule)
{
    const struct timeline *timeline = schedule->timeline;
    CLEANUP(table_deinit) TABLE(uint32_t) numbers = {0};
    ARRAY_EACH (thread, &timeline->threads.rows)
        schedule->actors[*thread] = TABLE_INTERN(&numbers, &schedule->actors[*thread]);
    ARRAY_EACH (call, &schedule->borrowed.rows) {
        uint32_t thread = timeline->trace->calls.items[*call].thread;
        schedule->actors[thread] = TABLE_INTERN(&numbers, &thread);
    }
    schedule->actor_count = numbers.count;
}

void schedule_init(struct schedule *schedule, const struct timeline *timeline)
{
    *schedule = (struct schedule){
        .timeline = timeline, .actors = allocate(timeline->trace->threads.count, sizeof(uint32_t))};
    ARRAY_EACH (thread, &timeline->threads.rows)
        schedule->actors[*thread] = *thread;
    find_order(schedule);
    if (join_by_stream(schedule))
        part_concurrent_threads(schedule);
    number_actors(schedule);
}

void schedule_deinit(struct schedule *schedule)
{
    array_deinit(&schedule->merged.calls);
    array_deinit(&schedule->borrowed.rows);
    release(schedule->actors);
}
