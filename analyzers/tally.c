#include "tally.h"

static struct enclosing range_at(struct tally *tally, uint32_t thread, int64_t time)
{
    if (thread != tally->range_thread || time < tally->range_from || time >= tally->range.until) {
        tally->range = range_index_at(&tally->timeline->host->ranges, thread, time);
        tally->range_thread = thread;
        tally->range_from = time;
    }
    return tally->range;
}

static uint32_t usage_for(struct tally *tally, const struct call *call, unsigned marks)
{
    struct enclosing range = range_at(tally, call->thread, call->start);
    marks &= (ALL_FIXES & ~FIX_BIT(FIX_OVERLAP_HOST_WORK)) | MARK_STEADY | MARK_GRAPH_HEAD;
    struct usage_key key = {call->api, call->site, range.own, range.library, marks};
    return TABLE_INTERN(&tally->usages, &key);
}

static uint32_t count_call(struct tally *tally, const struct call *call, unsigned marks,
                           struct busy_cursor *cursor)
{
    uint32_t row = usage_for(tally, call, marks);
    struct usage *usage = &tally->usages.items[row];
    usage->count++;
    usage->measured_count += interval_holds(tally->iterations->measured_on_host, call->start);
    usage->total += call->end - call->start;
    usage->busy -= timeline_busy_before(tally->timeline, cursor, call->start);
    usage->busy += timeline_busy_before(tally->timeline, cursor, call->end);
    return row;
}

/* A call just outside the window can still have a part in a gap inside it. */
static struct usage *usage_of_call(struct tally *tally, uint32_t call)
{
    if (!tally->usage_of[call])
        tally->usage_of[call] =
            usage_for(tally, &tally->timeline->trace->calls.items[call], tally->plan->marks[call]) +
            1;
    return &tally->usages.items[tally->usage_of[call] - 1];
}

void tally_init(struct tally *tally, const struct timeline *timeline, const struct plan *plan,
                const struct iterations *iterations)
{
    const struct trace *trace = timeline->trace;
    *tally = (struct tally){
        .timeline = timeline,
        .plan = plan,
        .iterations = iterations,
        .range_idle = allocate(names_count(&timeline->host->ranges.labels), sizeof(int64_t)),
        .usage_of = allocate(trace->calls.count, sizeof(uint32_t)),
        .range_thread = NONE};
    struct busy_cursor cursor = {0};
    /*
     * The last iteration's last calls may come after the last GPU operation, and still are its own.
     */
    struct interval tail = {ARRAY_LAST(&timeline->window.list)->end,
                            iterations->measured_on_host.end};
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];
        if (plan->marks[i] & MARK_IN_WINDOW)
            tally->usage_of[i] = count_call(tally, call, plan->marks[i], &cursor) + 1;
        else if (iterations->count && interval_holds(tail, call->start) &&
                 timeline->uses_device[call_process(trace, call)])
            usage_of_call(tally, i)->measured_count++;
    }
    ARRAY_EACH (call, &trace->nested_calls)
        if (timeline->uses_device[call_process(trace, call)] &&
            intervals_touch(&timeline->window, call->start, call->end))
            count_call(tally, call, 0, &cursor);
}

void tally_close(struct tally *tally)
{
    free(tally->usage_of);
    tally->usage_of = NULL;
}

void tally_deinit(struct tally *tally)
{
    tally_close(tally);
    table_deinit(&tally->usages);
    table_deinit(&tally->host_code);
    table_deinit(&tally->waited);
    free(tally->range_idle);
}

static uint32_t api_of(const struct tally *tally, uint32_t call)
{
    return call == NONE ? NONE : tally->timeline->trace->calls.items[call].api;
}

static void charge(struct tally *tally, struct usage *usage, unsigned fixes, int64_t time,
                   const struct gap *gap, uint32_t waited_on)
{
    bool steady = usage->key.marks & MARK_STEADY;
    for (; fixes; fixes &= fixes - 1) {
        uint32_t fix = (uint32_t)__builtin_ctz(fixes);
        struct fix_cost *cost = &tally->fixes[fix][steady];
        usage->cost[fix] += time;
        cost->total += time;
        /* Ranges cut a stretch of host code into parts, but it is one event. */
        int64_t size = fix == FIX_OVERLAP_HOST_WORK ? gap->stretch.end - gap->stretch.start : time;
        if (size > cost->worst) {
            cost->worst = size;
            cost->worst_gap = gap->stretch;
        }
        if (waited_on != NONE) {
            const uint32_t key[] = {fix, steady, api_of(tally, waited_on)};
            TABLE_ROW(&tally->waited, &key)->idle += time;
        }
    }
}

enum {
    ABOUT_CALL_TIME = FIX_BIT(FIX_REUSE_ALLOCATION) | FIX_BIT(FIX_PIN_MEMORY) |
                      FIX_BIT(FIX_BATCH_COPIES) | FIX_BIT(FIX_USE_GRAPH) |
                      FIX_BIT(FIX_REUSE_GRAPH) | FIX_BIT(FIX_CACHE_QUERY) |
                      FIX_BIT(FIX_OVERLAP_COPIES),
    ABOUT_TIME_AROUND = FIX_BIT(FIX_BATCH_COPIES) | FIX_BIT(FIX_USE_GRAPH),
};

static unsigned fixes_about(const struct piece *piece, unsigned marks)
{
    if (piece->cause == CAUSE_LOADING)
        return FIX_BIT(FIX_WARM_UP);
    if (piece->cause == CAUSE_CALLBACK)
        return FIX_BIT(FIX_MOVE_CALLBACK);
    if (piece->cause == CAUSE_TRACER || piece->cause == CAUSE_QUEUED)
        return 0;
    if (piece->kind == PIECE_IN_CALL)
        return marks & ABOUT_CALL_TIME;
    return marks & (ABOUT_TIME_AROUND | (marks & MARK_CAPTURING ? FIX_BIT(FIX_REUSE_GRAPH) : 0));
}

/* Time spent waiting for another thread's call goes to the fix for that call, if it has one. */
static bool charge_other_thread(struct tally *tally, const struct gap *gap,
                                const struct piece *piece)
{
    const struct trace *trace = tally->timeline->trace;
    if (piece->waited_on == NONE || piece->call == NONE)
        return false;
    const struct call *call = &trace->calls.items[piece->call];
    bool silent = piece->kind == PIECE_BETWEEN_CALLS;
    int64_t start = !silent ? call->start : piece->previous != NONE ? call[-1].end : piece->start;
    if (host_holding_call(tally->timeline->host, gap->thread, start,
                          silent ? call->start : call->end) != piece->waited_on)
        return false;
    unsigned fixes = tally->plan->marks[piece->waited_on] &
                     (FIX_BIT(FIX_REUSE_ALLOCATION) | FIX_BIT(FIX_CACHE_QUERY) |
                      FIX_BIT(FIX_REUSE_GRAPH) | FIX_BIT(FIX_WARM_UP));
    charge(tally, usage_of_call(tally, piece->waited_on), fixes, piece->end - piece->start, gap,
           piece->waited_on);
    return fixes != 0;
}

/* A stretch of host code is placed by its own range, and by a call beside it that has a site. */
static void add_host_work(struct tally *tally, const struct gap *gap, const struct piece *piece,
                          struct enclosing range, int64_t start, int64_t end)
{
    const struct call *calls = tally->timeline->trace->calls.items;
    uint32_t site = piece->call != NONE ? calls[piece->call].site : 0;
    if (!site && piece->previous != NONE)
        site = calls[piece->previous].site;
    bool steady = intervals_touch(&tally->iterations->steady, start, end);
    struct usage_key key = {NONE, site, range.own, range.library,
                            FIX_BIT(FIX_OVERLAP_HOST_WORK) | (steady ? MARK_STEADY : 0)};
    struct usage *usage = TABLE_ROW(&tally->usages, &key);
    usage->count += start == piece->start;
    usage->total += end - start;
    charge(tally, usage, FIX_BIT(FIX_OVERLAP_HOST_WORK), end - start, gap, piece->waited_on);
}

static void add_by_range(struct tally *tally, const struct gap *gap, const struct piece *piece,
                         bool is_host_work)
{
    for (int64_t start = piece->start, end; start < piece->end; start = end) {
        struct enclosing range = range_at(tally, gap->thread, start);
        end = min64(piece->end, range.until);
        tally->range_idle[range.own] += end - start;
        if (piece->cause != CAUSE_HOST)
            continue;
        const uint32_t key[] = {api_of(tally, piece->previous), api_of(tally, piece->call),
                                api_of(tally, piece->waited_on), range.own};
        struct host_usage *host = TABLE_ROW(&tally->host_code, &key);
        host->count++;
        host->idle += end - start;
        if (is_host_work)
            add_host_work(tally, gap, piece, range, start, end);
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
    unsigned marks = piece->call != NONE ? tally->plan->marks[piece->call] : 0;
    bool elsewhere = charge_other_thread(tally, gap, piece);
    bool long_stretch =
        piece->call != NONE ? marks & FIX_BIT(FIX_OVERLAP_HOST_WORK) : time >= HOST_STRETCH;
    add_by_range(tally, gap, piece, long_stretch && !elsewhere);
    if (piece->call == NONE)
        return;
    unsigned fixes = fixes_about(piece, marks);
    if (piece->kind == PIECE_IN_CALL)
        usage_of_call(tally, piece->call)->idle += time;
    if (fixes && !elsewhere)
        charge(tally, usage_of_call(tally, piece->call), fixes, time, gap, piece->waited_on);
}

void tally_add_gap(struct tally *tally, const struct gap *gap)
{
    ARRAY_EACH (piece, &gap->pieces)
        add_piece(tally, gap, piece);
    if (gap->drained_by == NONE)
        return;
    struct usage *usage = usage_of_call(tally, gap->drained_by);
    int64_t time = gap->stretch.end - gap->stretch.start;
    usage->drains++;
    usage->exposed += time;
    charge(tally, usage, usage->key.marks & FIX_BIT(FIX_REMOVE_SYNC), time, gap, NONE);
}
