/*
 * A sweep by start offers each call to the overheads that end no later than it does. Those are the
 * first so many in order of end, so a Fenwick tree keeps the tightest offer for each.
 */
#include "overheads.h"

#include "src/base/sort.h"

/* When a call or an overhead starts or ends. */
struct mark {
    int64_t time;
    uint32_t process, row;
};

struct marks {
    ARRAY(struct mark) all;
};

COMPARE(compare_marks, struct mark)
{
    ORDER_BY(a->process, b->process);
    ORDER_BY(a->time, b->time);
    return 0;
}

static size_t count_before(const struct marks *marks, uint32_t process, int64_t time)
{
    size_t low = 0;
    SKIP_WHILE(low, marks->all.count,
               compare_marks_typed(&marks->all.items[at], &(struct mark){time, process}) < 0);
    return low;
}

/* Those in which one of the overheads starts. */
static void list_calls(const struct trace *trace, const struct marks *starts, struct marks *calls)
{
    int64_t next = INT64_MIN;
    for (uint32_t row = 0; row < trace->calls.count; row++) {
        const struct call *call = &trace->calls.items[row];
        uint32_t process = call_process(trace, call);
        if (row == 0 || call[-1].thread != call->thread || next < call->start) {
            size_t at = count_before(starts, process, call->start);
            bool has_next = at < starts->all.count && starts->all.items[at].process == process;
            next = has_next ? starts->all.items[at].time : INT64_MAX;
        }
        if (next <= call->end)
            *ARRAY_PUSH(&calls->all) = (struct mark){call->start, process, row};
    }
    ARRAY_SORT(&calls->all, compare_marks, NULL);
}

static const struct call *tighter(const struct call *a, const struct call *b)
{
    if (!a || !b)
        return a ? a : b;
    int64_t excess = (a->end - a->start) - (b->end - b->start);
    return excess < 0 || (excess == 0 && a < b) ? a : b;
}

static void sweep(struct trace *trace, const struct marks *starts, const struct marks *ends)
{
    CLEANUP(array_deinit) struct marks calls = {0};
    list_calls(trace, starts, &calls);
    OWNED const struct call **offers = allocate(ends->all.count + 1, sizeof *offers);
    size_t next = 0;
    ARRAY_EACH (start, &starts->all) {
        for (; next < calls.all.count && compare_marks_typed(&calls.all.items[next], start) <= 0;
             next++) {
            const struct call *call = &trace->calls.items[calls.all.items[next].row];
            for (size_t i = count_before(ends, call_process(trace, call), call->end + 1); i > 0;
                 i &= i - 1)
                offers[i] = tighter(offers[i], call);
        }
        struct overhead *overhead = &trace->overheads.items[start->row];
        const struct call *best = NULL;
        for (size_t i = count_before(ends, start->process, overhead->end) + 1; i <= ends->all.count;
             i += i & -i)
            best = tighter(best, offers[i]);
        if (best)
            overhead->thread = best->thread;
    }
}

void overheads_place(struct trace *trace)
{
    CLEANUP(array_deinit) struct marks starts = {0};
    CLEANUP(array_deinit) struct marks ends = {0};
    for (uint32_t row = 0; row < trace->overheads.count; row++) {
        const struct overhead *overhead = &trace->overheads.items[row];
        const struct thread *thread = &trace->threads.items[overhead->thread];
        if (thread->tid != 0)
            continue;
        *ARRAY_PUSH(&starts.all) = (struct mark){overhead->start, thread->process, row};
        *ARRAY_PUSH(&ends.all) = (struct mark){overhead->end, thread->process, row};
    }
    ARRAY_SORT(&starts.all, compare_marks, NULL);
    ARRAY_SORT(&ends.all, compare_marks, NULL);
    if (starts.all.count)
        sweep(trace, &starts, &ends);
}
