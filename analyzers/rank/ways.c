#include "ways.h"

enum {
    MOST_WAYS = 4,   /* the host's, the GPU's and two streams of communication */
    MOST_OPEN = 256, /* meetings that nothing has waited for yet */
};

/* What starts this soon after another thing ends is taken to have waited for it. */
#define AT_ONCE (20 * MICROSECOND)
/* A thread that is woken by another one, as JAX's is, takes longer. */
#define SLOW_WAKE_UP (200 * MICROSECOND)

/* Their `meeting` means nothing. */
struct ways {
    size_t count;
    struct way of[MOST_WAYS];
};

/* The ways of the GPU's work from a moment on. */
struct progress {
    int64_t from;
    struct ways ways;
};

/* A meeting that something may yet wait for. */
struct open_meeting {
    uint32_t index;
    int64_t superseded; /* when the next in its stream ends, which then stands for it; or never */
};

/* Times are on the device's clock. */
struct pass {
    const struct meetings *meetings;
    const struct timeline *timeline;
    struct ways *by_meeting;
    uint32_t *meeting_of; /* by operation, + 1 */
    size_t next_call;     /* no meeting on the host before this one is still to begin */
    ARRAY(struct open_meeting) open;
    struct ways host;
    int64_t now; /* the host's */
    ARRAY(struct progress) work;
    int64_t work_end, queue_end; /* of all that is launched: less communication, and with it */
    struct busy_cursor busy;
};

static void pass_deinit(struct pass *pass)
{
    release(pass->by_meeting);
    release(pass->meeting_of);
    array_deinit(&pass->open);
    array_deinit(&pass->work);
}

static const struct found_meeting *meeting_at(const struct pass *pass, int64_t index)
{
    return &pass->meetings->all.items[index];
}

static int64_t busy_between(struct pass *pass, int64_t start, int64_t end)
{
    if (start >= end)
        return 0;
    int64_t before = timeline_busy_before(pass->timeline, &pass->busy, start);
    return timeline_busy_before(pass->timeline, &pass->busy, end) - before;
}

static void add_slack(struct ways *ways, int64_t slack, int64_t idle)
{
    for (size_t i = 0; i < ways->count; i++) {
        ways->of[i].slack += slack;
        ways->of[i].idle += idle;
    }
}

/* Those with most slack matter least. */
static void offer(struct ways *ways, struct way way)
{
    size_t at = 0, loosest = 0;
    for (; at < ways->count && ways->of[at].source != way.source; at++)
        loosest = ways->of[at].slack > ways->of[loosest].slack ? at : loosest;
    at = at == MOST_WAYS ? loosest : at;
    if (at == ways->count)
        ways->of[ways->count++] = way;
    else if (way.slack < ways->of[at].slack)
        ways->of[at] = way;
}

static void merge(struct ways *into, struct ways from, int64_t slack, int64_t idle)
{
    add_slack(&from, slack, idle);
    for (size_t i = 0; i < from.count; i++)
        offer(into, from.of[i]);
}

/* Whether `way` can never set the pace, since `later` passes through all that it does. */
static bool is_outdone(const struct pass *pass, struct way way, struct way later)
{
    if (later.source <= way.source)
        return false;
    const struct meeting *through = &meeting_at(pass, later.source)->meeting;
    const struct ways *before = &pass->by_meeting[later.source];
    for (size_t i = 0; i < before->count; i++)
        if (before->of[i].source == way.source)
            return way.slack + AT_ONCE >=
                   before->of[i].slack + (through->end - through->start) + later.slack;
    return false;
}

static void drop_outdone(const struct pass *pass, struct ways *ways)
{
    const struct ways all = *ways;
    ways->count = 0;
    for (size_t i = 0; i < all.count; i++) {
        bool is_needed = true;
        for (size_t j = 0; j < all.count; j++)
            is_needed &= !is_outdone(pass, all.of[i], all.of[j]);
        if (is_needed)
            ways->of[ways->count++] = all.of[i];
    }
}

static int64_t least_slack(const struct ways *ways)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < ways->count; i++)
        least = min64(least, ways->of[i].slack);
    return least;
}

/* Something set the pace of whatever happened, so the least slack is none. */
static void settle(const struct pass *pass, struct ways *ways)
{
    drop_outdone(pass, ways);
    int64_t least = least_slack(ways);
    for (size_t i = 0; i < ways->count; i++) {
        ways->of[i].slack -= least;
        ways->of[i].idle = min64(ways->of[i].idle, ways->of[i].slack);
    }
}

/* Adds the ways of the work that the GPU had come to by then. */
static void follow_work(struct pass *pass, struct ways *ways, int64_t time)
{
    size_t next = pass->work.count;
    if (ARRAY_LAST(&pass->work)->from > time) {
        next = 1;
        SKIP_WHILE(next, pass->work.count, pass->work.items[at].from <= time);
    }
    int64_t slack = max64(0, time - pass->work_end),
            busy = pass->queue_end > pass->work_end ? busy_between(pass, pass->work_end, time) : 0;
    merge(ways, pass->work.items[next - 1].ways, slack, slack - busy);
}

static void close_meeting(struct pass *pass, size_t place)
{
    struct open_meeting *open = pass->open.items;
    memmove(open + place, open + place + 1, (--pass->open.count - place) * sizeof *open);
}

static void open_meeting(struct pass *pass, uint32_t index, struct ways ways)
{
    settle(pass, &ways);
    pass->by_meeting[index] = ways;
    if (pass->open.count == MOST_OPEN)
        close_meeting(pass, 0);
    *ARRAY_PUSH(&pass->open) = (struct open_meeting){index, INT64_MAX};
}

/* What starts at `time`, and the meetings that it may have waited for. */
struct follower {
    int64_t time;
    uint32_t stream; /* or NONE */
    bool waits_for_all;
    const struct meeting *meeting; /* if it is one; then work may still wait for the same ones */
};

static void follow_meetings(struct pass *pass, struct ways *ways, struct follower follower)
{
    for (size_t place = pass->open.count; place-- > 0;) {
        struct open_meeting *open = &pass->open.items[place];
        const struct found_meeting *found = meeting_at(pass, open->index);
        int64_t end = found->meeting.end, slack = max64(0, follower.time - end);
        bool is_before = open->superseded == INT64_MAX && found->operation != NONE &&
                         pass->timeline->operations[found->operation].stream == follower.stream,
             is_past = open->superseded <= follower.time,
             is_awaited = is_before || (!is_past && end <= follower.time + LAUNCH_LATENCY &&
                                        (slack <= AT_ONCE || follower.waits_for_all));
        if (is_awaited)
            offer(ways, (struct way){0, open->index, slack,
                                     slack - busy_between(pass, end, follower.time)});
        if (is_before && follower.meeting)
            open->superseded = follower.meeting->end;
        if ((is_awaited || is_past) && !follower.meeting)
            close_meeting(pass, place);
    }
}

/* The host has waited for the GPU for so long, until then. */
static void wait_for_gpu(struct pass *pass, int64_t waited, int64_t until, bool for_all)
{
    add_slack(&pass->host, waited, 0);
    follow_work(pass, &pass->host, until);
    follow_meetings(pass, &pass->host, (struct follower){until, NONE, for_all});
    drop_outdone(pass, &pass->host);
}

/* The host makes no call until then, so it waits for any meeting on the host that ends meanwhile.
 */
static void wait_for_calls(struct pass *pass, int64_t until)
{
    for (size_t place = 0; place < pass->open.count;) {
        uint32_t index = pass->open.items[place].index;
        const struct meeting *meeting = &meeting_at(pass, index)->meeting;
        if (meeting->kind != MEETING_CALL || meeting->end < pass->now || meeting->end > until) {
            place++;
            continue;
        }
        add_slack(&pass->host, meeting->end - max64(pass->now, meeting->start), 0);
        offer(&pass->host, (struct way){.source = index});
        drop_outdone(pass, &pass->host);
        pass->now = meeting->end;
        close_meeting(pass, place);
    }
}

/* A library's own thread starts its call once the GPU has the data. */
static void begin_calls(struct pass *pass, int64_t until)
{
    for (; pass->next_call < pass->meetings->all.count; pass->next_call++) {
        const struct found_meeting *found = meeting_at(pass, (int64_t)pass->next_call);
        if (found->meeting.start > until)
            break;
        if (found->meeting.kind != MEETING_CALL)
            continue;
        wait_for_calls(pass, found->meeting.start);
        struct ways ways = pass->host;
        if (!pass->meetings->launches_kernels[found->thread])
            follow_work(pass, &ways, found->meeting.start);
        open_meeting(pass, (uint32_t)pass->next_call, ways);
    }
    wait_for_calls(pass, until);
}

/* Some programs wait for the GPU with no call. Samples show that, or else the timing does. */
static void pass_silence(struct pass *pass, uint32_t thread, int64_t until, int64_t offset)
{
    begin_calls(pass, until);
    if (until - pass->now < NOTICEABLE)
        return;
    const struct host_index *host = pass->timeline->host;
    thread = host_master_of(host, thread);
    int64_t start = pass->now + offset, end = until + offset,
            blocked = samples_time(&host->samples, thread, start, end, BOTTLENECK_GPU);
    add_slack(&pass->host, samples_time(&host->samples, thread, start, end, BOTTLENECK_RANK), 0);
    int64_t woken = min64(until, pass->queue_end);
    if (blocked)
        wait_for_gpu(pass, blocked, woken, true);
    else if (llabs(until - pass->queue_end) < SLOW_WAKE_UP && woken - pass->now > SLOW_WAKE_UP)
        wait_for_gpu(pass, woken - pass->now, woken, true);
}

/* Work that is late for no other reason found no room beside a running collective, or no turn. */
static void follow_running(const struct pass *pass, struct ways *ways, int64_t time)
{
    ARRAY_EACH (open, &pass->open) {
        const struct meeting *meeting = &meeting_at(pass, open->index)->meeting;
        if (meeting->kind == MEETING_KERNEL && meeting->start < time && time < meeting->end &&
            least_slack(ways) > NOTICEABLE)
            offer(ways, (struct way){.source = open->index});
    }
}

static bool have_same_sources(const struct ways *a, const struct ways *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = false;
        for (size_t j = 0; j < b->count; j++)
            same |= a->of[i].source == b->of[j].source;
    }
    return same;
}

static void launch(struct pass *pass, const struct operation *operation, int64_t launched,
                   bool waits_for_event)
{
    uint32_t meeting = pass->meeting_of[operation - pass->timeline->operations];
    struct ways ways = pass->host;
    add_slack(&ways, max64(0, operation->start - launched - LAUNCH_LATENCY), 0);
    follow_work(pass, &ways, operation->start);
    follow_meetings(pass, &ways,
                    (struct follower){operation->start, operation->stream,
                                      waits_for_event && !meeting,
                                      meeting ? &meeting_at(pass, meeting - 1)->meeting : NULL});
    pass->queue_end = max64(pass->queue_end, operation->end);
    if (meeting) {
        open_meeting(pass, meeting - 1, ways);
        return;
    }
    follow_running(pass, &ways, operation->start);
    settle(pass, &ways);
    struct progress *last = ARRAY_LAST(&pass->work);
    if (!have_same_sources(&ways, &last->ways) && operation->start > last->from)
        *(last = ARRAY_PUSH(&pass->work)) = (struct progress){operation->start};
    last->ways = ways;
    pass->work_end = max64(pass->work_end, operation->end);
}

/* A launch blocks while its queue is full. */
static void pass_call(struct pass *pass, const struct visit *visit, struct interval call,
                      const struct stream_holds *holds)
{
    const struct timeline *timeline = pass->timeline;
    bool spins = pass->meetings->model->facts[visit->index] & FACT_SPINS,
         syncs = spins || call_is_sync(visit->kind.class),
         is_long =
             call.end - call.start >= NOTICEABLE &&
             (visit->kind.class == CALL_LAUNCH || visit->kind.class == CALL_COPY ||
              visit->kind.class == CALL_EVENT_RECORD || (visit->kind.flags & CALL_MAY_BLOCK) ||
              visit->first_position < visit->end_position);
    int64_t from = spins ? pass->now : max64(pass->now, call.start),
            drained = max64(from, min64(call.end, pass->queue_end));
    for (size_t at = visit->first_position; at < visit->end_position; at++) {
        const struct operation *operation = timeline_launched(timeline, at);
        launch(pass, operation, is_long ? call.start : call.end,
               stream_hold_of(holds, timeline, operation).waits);
    }
    /* Once the earlier work is done, what the call does on an idle GPU is its own. */
    int64_t until = min64(call.end, pass->queue_end),
            waited = syncs || is_long ? drained - from + busy_between(pass, drained, until) : 0;
    if (waited)
        add_slack(&pass->host, 0, drained - from - busy_between(pass, from, drained));
    if (syncs || waited)
        wait_for_gpu(pass, waited, waited ? until : call.end, syncs || until == pass->queue_end);
    pass->now = max64(pass->now, call.end);
}

static void add_to_log(const struct pass *pass, struct rank_log *log)
{
    for (int64_t index = 0; index < (int64_t)log->meetings.count; index++)
        for (size_t i = 0; i < pass->by_meeting[index].count; i++) {
            struct way way = pass->by_meeting[index].of[i];
            way.meeting = index;
            /* Threads that run side by side are followed as one, which may break the order. */
            if (way.source < index &&
                (way.source < 0 ||
                 log->meetings.items[way.source].end <= log->meetings.items[index].start + AT_ONCE))
                *ARRAY_PUSH(&log->ways) = way;
        }
}

void ways_find(const struct meetings *meetings, const struct attribution *attribution,
               struct rank_log *log)
{
    const struct timeline *timeline = meetings->model->timeline;
    int64_t start = timeline->window.list.items[0].start;
    const struct ways from_start = {1, {{.source = -1}}};
    CLEANUP(pass_deinit)
    struct pass pass = {meetings,
                        timeline,
                        allocate(meetings->all.count, sizeof(struct ways)),
                        allocate(timeline->count, sizeof(uint32_t)),
                        .host = from_start,
                        .now = start,
                        .work_end = start,
                        .queue_end = start};
    *ARRAY_PUSH(&pass.work) = (struct progress){INT64_MIN, from_start};
    for (uint32_t index = 0; index < meetings->all.count; index++)
        if (meetings->all.items[index].operation != NONE)
            pass.meeting_of[meetings->all.items[index].operation] = index + 1;
    for (struct visit visit = {0}; schedule_next(&meetings->model->schedule, &visit);) {
        const struct call *call = visit.call;
        if (!meetings->launches_kernels[call->thread])
            continue;
        int64_t offset = clock_offset_at(&attribution->offsets, call->start);
        if (!(meetings->model->facts[visit.index] & FACT_SPINS))
            pass_silence(&pass, call->thread, call->start - offset, offset);
        pass_call(&pass, &visit, (struct interval){call->start - offset, call->end - offset},
                  &attribution->holds);
    }
    begin_calls(&pass, INT64_MAX);
    add_to_log(&pass, log);
}
