/*
 * nsys seldom says why a thread left its CPU. One that another thread replaced at once, and that
 * came back just as a CPU was given up, had been waiting for one.
 */
#include "nsys_switches.h"

#include "src/base/sort.h"
#include "src/base/units.h"

#define AT_ONCE (20 * MICROSECOND)
/* Two threads that hand work to each other on one CPU look the same, but take shorter turns. */
#define LEAST_TURN (MILLISECOND / 2)

struct context_switch {
    int64_t time, global, cpu;
    bool is_in, was_ready;
    bool is_hand_over; /* the other half of it, on the same CPU, is in the trace too */
};

struct switches {
    ARRAY(struct context_switch) all;
};

static struct error *read_switch(void *context, const struct value *values)
{
    enum { STILL_RUNNING = 1 };
    struct switches *switches = context;
    *ARRAY_PUSH(&switches->all) = (struct context_switch){
        max64(-TIME_LIMIT, min64(value_int(values[0]), TIME_LIMIT)), value_int(values[1]),
        value_int(values[2]), value_int(values[3]) != 0, value_int(values[4]) == STILL_RUNNING};
    return NULL;
}

COMPARE(by_cpu, struct context_switch)
{
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->is_in, b->is_in);
    return 0;
}

COMPARE(by_thread, struct context_switch)
{
    ORDER_BY(a->global, b->global);
    ORDER_BY(a->time, b->time);
    return 0;
}

struct error *nsys_read_switches(struct database *database, absence_fn *visit, void *context)
{
    CLEANUP(array_deinit) struct switches switches = {0};
    TRY(database_scan(database, "SCHED_EVENTS", "start? globalTid? cpu? isSchedIn? threadState?",
                      read_switch, &switches));
    struct context_switch *all = switches.all.items;
    ARRAY_SORT(&switches.all, by_cpu, NULL);
    for (size_t i = 1; i < switches.all.count; i++)
        if (all[i].is_in && !all[i - 1].is_in && all[i].cpu == all[i - 1].cpu &&
            all[i].global != all[i - 1].global && all[i].time - all[i - 1].time < AT_ONCE)
            all[i].is_hand_over = all[i - 1].is_hand_over = true;
    ARRAY_SORT(&switches.all, by_thread, NULL);
    for (size_t i = 1; i < switches.all.count; i++) {
        const struct context_switch *out = &all[i - 1], *in = &all[i];
        bool was_ready = out->was_ready || (out->is_hand_over && in->is_hand_over &&
                                            in->time - out->time >= LEAST_TURN);
        if (in->is_in && !out->is_in && in->global == out->global)
            visit(context, in->global, out->time, in->time,
                  was_ready ? ACTIVITY_CPU : ACTIVITY_BLOCKED);
    }
    return NULL;
}
