#include "tally.h"

#include "src/trace/call_names.h"

struct enclosing tally_range_at(struct tally *tally, uint32_t thread, int64_t time)
{
    if (thread != tally->range_thread || time < tally->range_from || time >= tally->range.until) {
        tally->range = range_index_at(&tally->timeline->host->ranges, thread, time);
        tally->range_thread = thread;
        tally->range_from = time;
    }
    return tally->range;
}

static uint32_t usage_for(struct tally *tally, const struct call *call, uint32_t group)
{
    struct enclosing range = tally_range_at(tally, call->thread, call->start);
    struct usage_key key = {call->api, call->site, range.own, range.library, group};
    return TABLE_INTERN(&tally->usages, &key);
}

/* A call just outside the window can still have a part in a gap inside it. */
uint32_t tally_usage_of(struct tally *tally, uint32_t call)
{
    uint32_t *number = &tally->notes->usages[call], first = tally->notes->usage_count + 1;
    if (*number < first)
        *number = first +
                  usage_for(tally, &tally->timeline->trace->calls.items[call], tally->groups[call]);
    return *number - first;
}

static struct usage *usage_of_call(struct tally *tally, uint32_t call)
{
    uint32_t row = tally_usage_of(tally, call);
    return &tally->usages.items[row];
}

static void count_call(struct tally *tally, const struct call *call, size_t number,
                       struct usage *usage)
{
    usage->repeats += tally->notes->is_counted[number];
    tally->notes->is_counted[number] = true;
    const struct trace *trace = tally->timeline->trace;
    /* The other run's window may not have been widened, and so may lack the calls at the ends. */
    struct interval compared = tally->iterations->widening.former;
    if (tally->for_comparing && call->end > compared.start && call->start < compared.end &&
        call_is_compared(call_kind_of(trace, call), trace_api_name(trace, call->api)))
        *ARRAY_PUSH(&tally->watched) = (struct watched_call){
            call->start, call->thread, (uint32_t)(usage - tally->usages.items)};
    usage->count++;
    usage->measured_count += interval_holds(tally->iterations->measured_on_host, call->start);
    usage->total += call->end - call->start;
    usage->busy += timeline_busy_in(tally->timeline, &tally->busy, call->start, call->end);
}

static void count_nested_calls(struct tally *tally, uint32_t thread)
{
    const struct trace *trace = tally->timeline->trace;
    const struct call *calls = trace->nested_calls.items;
    size_t next = 0;
    SKIP_WHILE(next, trace->nested_calls.count, calls[at].thread < thread);
    for (; next < trace->nested_calls.count && calls[next].thread == thread; next++)
        if (intervals_touch(&tally->timeline->window, calls[next].start, calls[next].end)) {
            uint32_t row = usage_for(tally, &calls[next], 0);
            count_call(tally, &calls[next], trace->calls.count + next, &tally->usages.items[row]);
        }
}

void tally_init(struct tally *tally, const struct timeline *timeline,
                const struct iterations *iterations, const uint32_t *groups, bool for_comparing)
{
    *tally = (struct tally){
        .timeline = timeline,
        .iterations = iterations,
        .groups = groups,
        .for_comparing = for_comparing,
        .range_idle = allocate(names_count(&timeline->host->ranges.labels), sizeof(int64_t)),
        .notes = host_notes(timeline->host),
        .range_thread = NONE};
    ARRAY_EACH (thread, &timeline->threads.rows)
        count_nested_calls(tally, *thread);
}

void tally_add_call(struct tally *tally, uint32_t call, bool in_window)
{
    const struct call *found = &tally->timeline->trace->calls.items[call];
    /* The last iteration's last calls may come after the last GPU operation, and are its own. */
    struct interval tail = {ARRAY_LAST(&tally->timeline->window.list)->end,
                            tally->iterations->measured_on_host.end};
    if (in_window)
        count_call(tally, found, call, usage_of_call(tally, call));
    else if (tally->iterations->count && interval_holds(tail, found->start))
        usage_of_call(tally, call)->measured_count++;
}

void tally_add_borrowed(struct tally *tally, uint32_t call)
{
    struct usage *usage = usage_of_call(tally, call);
    usage->borrowed++;
    usage->measured_borrowed += interval_holds(tally->iterations->measured_on_host,
                                               tally->timeline->trace->calls.items[call].start);
}

void tally_close(struct tally *tally)
{
    if (tally->notes)
        tally->notes->usage_count += (uint32_t)tally->usages.count;
    tally->notes = NULL;
}

void tally_deinit(struct tally *tally)
{
    tally_close(tally);
    table_deinit(&tally->usages);
    table_deinit(&tally->host_code);
    table_deinit(&tally->last_drains);
    array_deinit(&tally->watched);
    release(tally->range_idle);
}

static uint32_t api_of(const struct tally *tally, uint32_t call)
{
    return call == NONE ? NONE : tally->timeline->trace->calls.items[call].api;
}

static void add_by_range(struct tally *tally, const struct gap *gap, const struct piece *piece)
{
    for (int64_t start = piece->start, end; start < piece->end; start = end) {
        struct enclosing range = tally_range_at(tally, gap->thread, start);
        end = min64(piece->end, range.until);
        tally->range_idle[range.own] += end - start;
        if (piece->cause != CAUSE_HOST)
            continue;
        const uint32_t key[] = {api_of(tally, piece->previous), api_of(tally, piece->call),
                                api_of(tally, piece->waited_on), range.own};
        struct host_usage *host = TABLE_ROW(&tally->host_code, &key);
        host->count++;
        host->idle += end - start;
    }
}

static void add_piece(struct tally *tally, const struct gap *gap, const struct piece *piece)
{
    int64_t time = piece->end - piece->start;
    struct interval measured = tally->iterations->measured_on_device;
    tally->causes[piece->cause] += time;
    tally->measured_causes[piece->cause] +=
        max64(0, min64(piece->end, measured.end) - max64(piece->start, measured.start));
    if (gap->thread == NONE)
        return;
    add_by_range(tally, gap, piece);
    if (piece->kind == PIECE_IN_CALL)
        usage_of_call(tally, piece->call)->idle += time;
}

void tally_add_gap(struct tally *tally, const struct gap *gap)
{
    ARRAY_EACH (piece, &gap->pieces)
        add_piece(tally, gap, piece);
    if (gap->drained_by == NONE)
        return;
    struct usage *usage = usage_of_call(tally, gap->drained_by);
    struct last_drain *last = TABLE_ROW(
        &tally->last_drains, &tally->timeline->trace->calls.items[gap->drained_by].thread);
    usage->drains += last->after_call != gap->drained_by + 1;
    last->after_call = gap->drained_by + 1;
    usage->exposed += gap->exposed;
}
