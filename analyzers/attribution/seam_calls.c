#include "seam_calls.h"

#include <math.h>

struct placed_call {
    uint32_t group;
    struct seam_pass at;
};

COMPARE(compare_placed, struct placed_call)
{
    ORDER_BY(a->group, b->group);
    ORDER_BY(a->at.seam, b->at.seam);
    ORDER_BY(a->at.pass, b->at.pass);
    return 0;
}

struct thread_role {
    uint32_t thread;
    enum { NOT_ASKED, COUNTED, ELSEWHERE } role;
};

/* A thread that launches only for other devices is judged with those. */
static bool works_elsewhere(const struct launch_list *launches, uint32_t thread)
{
    const struct trace *trace = launches->trace;
    const struct thread *own = &trace->threads.items[thread];
    if (launch_list_has_thread(launches, thread) || trace->devices.count == 1)
        return false;
    for (uint32_t call = own->first_call; call < own->end_call; call++) {
        struct call_kind kind = call_kind_of(trace, &trace->calls.items[call]);
        if (kind.class == CALL_LAUNCH && !(kind.flags & CALL_MEMSET))
            return true;
    }
    return false;
}

static double rounded(double value)
{
    return round(value * 1000) / 1000;
}

/* The end of the calls that share a pass with the one at `first`. */
static size_t pass_end(const struct placed_call *calls, size_t count, size_t first)
{
    size_t end = first;
    while (end < count && calls[end].at.pass == calls[first].at.pass)
        end++;
    return end;
}

/* How many calls every one of the seam's passes makes. */
static int64_t count_base(const struct placed_call *calls, size_t count, int64_t total)
{
    int64_t least = INT64_MAX, passes = 0;
    for (size_t first = 0, end; first < count; first = end, passes++) {
        end = pass_end(calls, count, first);
        least = min64(least, (int64_t)(end - first));
    }
    return passes == total ? least : 0;
}

/* Of each pass's calls, those from number `from` up to `to`; they are `layered` in all. */
struct layer {
    int64_t from, to, layered;
};

/* The calls share a group and a seam, which was passed `total` times. */
static struct seam_calls summarise(const struct placed_call *calls, size_t count, int64_t total,
                                   struct layer layer)
{
    struct seam_calls sum = {.seam = calls->at.seam};
    struct phase_poll poll = {0};
    struct seam_pass earliest = {0};
    double rate = (double)layer.layered / (double)total, highest = 0, lowest = 0;
    int64_t shortest = INT64_MAX, longest = 0, last = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = pass_end(calls, count, first);
        int64_t pass = calls[first].at.pass,
                made = min64((int64_t)(end - first), layer.to) - layer.from;
        if (made <= 0)
            continue;
        phase_poll_vote(&poll, calls[first].at.phase);
        lowest = fmin(lowest, (double)sum.count - rate * (double)pass);
        sum.count += made;
        highest = fmax(highest, (double)sum.count - rate * (double)(pass + 1));
        sum.largest = max64(sum.largest, made);
        if (sum.passes++) {
            shortest = min64(shortest, pass - last);
            longest = max64(longest, pass - last);
        } else {
            earliest = calls[first].at;
        }
        last = pass;
    }
    sum.first = earliest.pass;
    sum.phase = poll.leader;
    sum.onset = earliest.phase == poll.leader ? rounded(earliest.progress) : 0;
    sum.drift = rounded(highest - lowest);
    bool reaches_ends = sum.first <= longest && total - last <= longest + 1;
    sum.regular = sum.largest * sum.passes == sum.count &&
                  (sum.passes == total || (sum.passes > 2 && shortest == longest && reaches_ends));
    return sum;
}

/* What every pass makes is kept apart from what some add, such as the first or each fiftieth. */
static void add_layers(struct seam_call_list *list, const struct placed_call *calls, size_t count,
                       int64_t total)
{
    int64_t base = count_base(calls, count, total);
    const struct layer layers[] = {{0, base, base * total},
                                   {base, INT64_MAX, (int64_t)count - base * total}};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (layers[i].layered)
            *ARRAY_PUSH(&list->all) =
                (struct grouped_calls){calls->group, summarise(calls, count, total, layers[i])};
}

void seam_calls_gather(const struct tally *tally, struct launch_list *launches,
                       const uint32_t *groups, struct seam_call_list *list)
{
    CLEANUP(table_deinit) TABLE(struct thread_role) threads = {0};
    CLEANUP(array_deinit) ARRAY(struct placed_call) placed = {0};
    ARRAY_EACH (call, &tally->watched) {
        struct thread_role *thread = TABLE_ROW(&threads, &call->thread);
        if (!thread->role)
            thread->role = works_elsewhere(launches, call->thread) ? ELSEWHERE : COUNTED;
        if (thread->role == ELSEWHERE)
            continue;
        struct seam_pass at = launch_list_locate(launches, call->thread, call->start);
        /* Whether a compiler tries its kernels at start-up hangs on its cache. */
        if (launches->device->phases.items[at.phase].kind != PHASE_STARTUP ||
            !host_compiles(tally->timeline->host,
                           &(struct call){call->start, .thread = call->thread}))
            *ARRAY_PUSH(&placed) = (struct placed_call){groups[call->usage], at};
    }
    ARRAY_SORT(&placed, compare_placed, NULL);
    for (size_t first = 0, end = 0; first < placed.count; first = end) {
        const struct placed_call *calls = &placed.items[first];
        while (end < placed.count && placed.items[end].group == calls->group &&
               placed.items[end].at.seam == calls->at.seam)
            end++;
        add_layers(list, calls, end - first, launches->seams.items[calls->at.seam].count);
    }
}
