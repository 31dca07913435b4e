#include "attribution.h"

/* How soon after the last operation a blocking call must return to have been waiting for it. */
#define DRAIN_SLACK (2 * MILLISECOND)

void attribution_init(struct attribution *attribution, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    *attribution = (struct attribution){
        .timeline = timeline, .cursors = allocate(trace->threads.count, sizeof(uint32_t))};
    clock_offsets_init(&attribution->offsets, timeline);
    stream_holds_init(&attribution->holds, timeline);
    dispatch_learn(&attribution->dispatch, timeline, &attribution->holds, &attribution->offsets);
    ARRAY_EACH (loss, &trace->losses)
        if (timeline->uses_device[loss->process])
            intervals_add(&attribution->losses, loss->start, loss->end);
    intervals_normalise(&attribution->losses);
}

void attribution_deinit(struct attribution *attribution)
{
    clock_offsets_deinit(&attribution->offsets);
    stream_holds_deinit(&attribution->holds);
    intervals_deinit(&attribution->losses);
    release(attribution->cursors);
    array_deinit(&attribution->gap.pieces);
}

static void add_piece(struct gap *gap, struct piece piece, int64_t start, int64_t end)
{
    piece.start = start;
    piece.end = end;
    if (end > start)
        *ARRAY_PUSH(&gap->pieces) = piece;
}

static struct piece piece_of(enum cause cause, enum piece_kind kind, uint32_t call)
{
    return (struct piece){
        .cause = cause, .kind = kind, .call = call, .previous = NONE, .waited_on = NONE};
}

/* Adds the stretch as `piece`, less the insets in it. `*inset` moves on with the walk. */
static void add_on_host(struct attribution *attribution, struct piece piece, int64_t start,
                        int64_t end, const struct inset **inset)
{
    struct gap *gap = &attribution->gap;
    while (*inset && (*inset)->start < end && start < end) {
        int64_t from = max64(start, (*inset)->start), until = min64(end, (*inset)->end);
        add_piece(gap, piece, start, from);
        add_piece(
            gap,
            piece_of((*inset)->cause, PIECE_INSET, piece.kind == PIECE_IN_CALL ? piece.call : NONE),
            from, until);
        start = max64(start, until);
        if ((*inset)->end <= end)
            *inset = host_inset_after(attribution->timeline->host, *inset);
    }
    add_piece(gap, piece, start, end);
}

/* The thread's first call that ends after `time`. Gaps come in order, so it is seldom far on. */
static uint32_t first_call_after(struct attribution *attribution, uint32_t thread, int64_t time)
{
    const struct trace *trace = attribution->timeline->trace;
    const struct call *calls = trace->calls.items;
    uint32_t first = trace->threads.items[thread].first_call,
             end = trace->threads.items[thread].end_call;
    uint32_t at = attribution->cursors[thread];
    if (at <= first || at > end || calls[at - 1].end > time ||
        (at + 32 < end && calls[at + 32].end <= time)) {
        at = trace_call_begun_by(trace, thread, time);
        at = at == NONE ? first : at;
        while (at > first && calls[at - 1].end > time)
            at--;
    }
    while (at < end && calls[at].end <= time)
        at++;
    return attribution->cursors[thread] = at;
}

static struct piece silence(const struct attribution *attribution, uint32_t thread, uint32_t next,
                            int64_t start, int64_t end)
{
    const struct timeline *timeline = attribution->timeline;
    const struct thread *owner = &timeline->trace->threads.items[thread];
    const struct call *calls = timeline->trace->calls.items;
    struct piece piece =
        piece_of(CAUSE_HOST, PIECE_BETWEEN_CALLS, next < owner->end_call ? next : NONE);
    piece.previous = next > owner->first_call ? next - 1 : NONE;
    if (end - start < NOTICEABLE)
        return piece;
    if (piece.previous != NONE && piece.call != NONE)
        piece.waited_on = host_covering_call(timeline->host, thread, calls[piece.previous].end,
                                             calls[next].start);
    if (piece.waited_on == NONE)
        piece.waited_on = host_covering_call(timeline->host, thread, start, end);
    return piece;
}

/* Rule 1: each call gets the part that it covers, and the time between calls is the host's. */
static void walk_thread(struct attribution *attribution, uint32_t thread, int64_t start,
                        int64_t end)
{
    const struct timeline *timeline = attribution->timeline;
    const struct call *calls = timeline->trace->calls.items;
    uint32_t end_call = timeline->trace->threads.items[thread].end_call;
    const struct inset *inset = host_next_inset(timeline->host, thread, start);
    for (uint32_t at = first_call_after(attribution, thread, start); start < end; at++) {
        int64_t until = at < end_call ? min64(calls[at].start, end) : end;
        if (until > start) {
            add_on_host(attribution, silence(attribution, thread, at, start, until), start, until,
                        &inset);
            start = until;
        }
        if (start == end)
            break;
        struct piece piece = piece_of(host_call_cause(timeline->host, at), PIECE_IN_CALL, at);
        if (host_is_stalled(timeline->host, &calls[at]))
            piece.waited_on =
                host_covering_call(timeline->host, thread, calls[at].start, calls[at].end);
        until = min64(calls[at].end, end);
        add_on_host(attribution, piece, start, until, &inset);
        start = max64(start, until);
    }
}

static const char *queued_reason(const struct attribution *attribution, struct stream_hold hold)
{
    const struct trace *trace = attribution->timeline->trace;
    if (hold.waits)
        return attribution->timeline->count < trace->operations.count
                   ? "an event, probably on another device"
                   : "an event that its stream waited for";
    return timeline_is_shared(attribution->timeline)
               ? "a switch between processes on this GPU"
               : "the driver, or a process on this GPU that was not traced";
}

/* Rule 2: the operation was in its queue from `start` on. */
static void explain_queued(struct attribution *attribution, int64_t start, int64_t end, bool late)
{
    struct gap *gap = &attribution->gap;
    const struct timeline *timeline = attribution->timeline;
    const struct operation *before = gap->stretch.before, *after = gap->stretch.after;
    struct stream_hold hold = stream_hold_of(&attribution->holds, timeline, after);
    if (hold.callback != NONE) {
        add_piece(gap, piece_of(CAUSE_CALLBACK, PIECE_ON_DEVICE, hold.callback), start, end);
        return;
    }
    unsigned kind = operation_type(timeline->trace, after)->kind;
    int64_t usual =
        late || !before
            ? attribution->dispatch.latency[kind].usual
            : attribution->dispatch.between[operation_type(timeline->trace, before)->kind][kind]
                  .usual;
    int64_t dispatched =
        before && before->launch == after->launch ? end : min64(end, start + usual);
    add_piece(gap, piece_of(CAUSE_LAUNCH, PIECE_ON_DEVICE, after->launch), start, dispatched);
    add_piece(gap, piece_of(CAUSE_QUEUED, PIECE_ON_DEVICE, after->launch), dispatched, end);
    if (dispatched < end)
        gap->reason = queued_reason(attribution, hold);
}

static uint32_t blocking_call_at(struct attribution *attribution, uint32_t thread, int64_t time)
{
    const struct trace *trace = attribution->timeline->trace;
    const struct host_index *host = attribution->timeline->host;
    uint32_t at = first_call_after(attribution, thread, time - 1);
    if (at == trace->threads.items[thread].end_call)
        return NONE;
    /* Three polls in a row are a loop; two may be an allocator's look at its events. */
    if (host_polls_again(host, at) && host_polls_again(host, at - 1))
        return at;
    const struct call *call = &trace->calls.items[at];
    struct call_kind kind = call_kind_of(trace, call);
    if (call->start > time || call->end - time > DRAIN_SLACK)
        return NONE;
    if (kind.class != CALL_COPY && !(kind.flags & CALL_MEMSET))
        return kind.flags & CALL_MAY_BLOCK ? at : NONE;
    /* These block only for their own work, which is the one before or after the gap. */
    const struct idle_stretch *stretch = &attribution->gap.stretch;
    const struct operation *own = stretch->before->launch == at                    ? stretch->before
                                  : stretch->after && stretch->after->launch == at ? stretch->after
                                                                                   : NULL;
    return own && launch_wait_of(trace, call, own) != WAITS_FOR_NOTHING ? at : NONE;
}

static void find_drain(struct attribution *attribution, int64_t time)
{
    struct gap *gap = &attribution->gap;
    const struct operation *before = gap->stretch.before;
    if (!before || before->end != gap->stretch.start)
        return;
    gap->drained_by = blocking_call_at(attribution, gap->thread, time);
    const struct call *launch = timeline_launch(attribution->timeline, before);
    if (gap->drained_by == NONE && launch && launch->thread != gap->thread)
        gap->drained_by = blocking_call_at(attribution, launch->thread, time);
}

static const char *doubt_reason(const struct doubts *doubts, const struct idle_stretch *stretch)
{
    static const char *const reasons[DOUBT_COUNT] = {
        [DOUBT_MISSING_WORK] = "a launch has no recorded work, which may have run here",
        [DOUBT_EARLIER_WORK] = "work from before the recording may have run here",
        [DOUBT_LATER_WORK] = "work that the recording ended before may have run here",
        [DOUBT_OTHER_WORK] = "work of a kind that was not recorded may have run here",
        [DOUBT_OVERLONG] = "a record with an impossible length covers it"};
    enum doubt kind = 0;
    while (kind + 1 < DOUBT_COUNT &&
           !intervals_touch(&doubts->by_kind[kind], stretch->start, stretch->end))
        kind++;
    return reasons[kind];
}

/* Rule 4: doubtful time is unknown, whatever the host did in it. */
static void cut_out_doubts(struct gap *gap, const struct doubts *doubts, int64_t offset)
{
    const struct intervals *set = &doubts->all;
    int64_t doubtful = intervals_overlap(set, gap->stretch.start, gap->stretch.end);
    if (!doubtful)
        return;
    CLEANUP(array_deinit) ARRAY(struct piece) whole = {.raw = gap->pieces.raw};
    gap->pieces.raw = (struct array){0};
    ARRAY_EACH (piece, &whole) {
        int64_t at = piece->start;
        for (size_t i = intervals_find(set, at - offset);
             i < set->list.count && set->list.items[i].start + offset < piece->end; i++) {
            int64_t from = max64(at, set->list.items[i].start + offset);
            add_piece(gap, *piece, at, from);
            at = min64(piece->end, set->list.items[i].end + offset);
            add_piece(gap, piece_of(CAUSE_UNKNOWN, PIECE_ON_DEVICE, NONE), from, at);
        }
        add_piece(gap, *piece, at, piece->end);
    }
    gap->exposed -= doubtful;
    if (doubtful >= gap->exposed) {
        gap->drained_by = NONE;
        gap->reason = doubt_reason(doubts, &gap->stretch);
    }
}

/*
 * With no work to tell, it is the thread that made most calls. Failing that, the sampler watched
 * the main thread and the one that started CUDA, which counts if it runs the user's code.
 */
static uint32_t chief_thread(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    const struct sample_index *samples = &timeline->host->samples;
    uint32_t chosen = NONE, best = 0;
    ARRAY_EACH (row, &timeline->threads.rows) {
        const struct thread *thread = &trace->threads.items[*row];
        bool is_own = thread->end_sample > thread->first_sample &&
                      samples->stacks[trace->samples.items[thread->end_sample - 1].stack].own;
        uint32_t claim = 2 * (thread->end_call - thread->first_call) + is_own;
        if (chosen == NONE || claim > best ||
            (claim == best && is_own == (host_main_thread(timeline->host, *row) != *row))) {
            chosen = *row;
            best = claim;
        }
    }
    return chosen;
}

const struct gap *attribution_explain(struct attribution *attribution,
                                      const struct idle_stretch *stretch)
{
    struct gap *gap = &attribution->gap;
    *gap = (struct gap){*stretch, NONE,
                        NONE,     stretch->end - stretch->start,
                        "",       .pieces.raw = {gap->pieces.items, 0, gap->pieces.raw.capacity}};
    int64_t offset = clock_offset_at(&attribution->offsets, stretch->end);
    int64_t start = stretch->start + offset, end = stretch->end + offset;
    const struct operation *next = stretch->after ? stretch->after : stretch->latest;
    const struct call *launch = next ? timeline_launch(attribution->timeline, next) : NULL;
    uint32_t thread = launch ? launch->thread : next ? NONE : chief_thread(attribution->timeline);
    bool lost = intervals_touch(&attribution->losses, start, end);
    if (thread == NONE || lost) {
        add_piece(gap, piece_of(CAUSE_UNKNOWN, PIECE_ON_DEVICE, NONE), start, end);
        gap->reason = lost ? "records were lost here"
                      : stretch->after && is_migration(attribution->timeline->trace, stretch->after)
                          ? "managed memory migrates next, which no call launches"
                          : "the trace lacks the launch";
        return gap;
    }
    gap->thread = thread;
    int64_t queued_from = stretch->after ? max64(start, min64(launch->end, end)) : end;
    if (queued_from > start) {
        find_drain(attribution, start);
        walk_thread(attribution, gap->thread, start, queued_from);
    }
    if (queued_from < end)
        explain_queued(attribution, queued_from, end, queued_from > start);
    cut_out_doubts(gap, &attribution->timeline->doubts, offset);
    return gap;
}
