#include "streams.h"

#include "analyzers/timeline/dispatch.h"
#include "analyzers/timeline/vendor.h"
#include "room.h"

/* Work that must follow other work can still seem to overlap it by this much. */
#define OVERLAP_SLACK (5 * MICROSECOND)

enum { FEWEST_WAITS = 3 }; /* fewer may be chance */

struct watched {
    const struct operation *last; /* the one to end last so far, or NULL */
    uint32_t actor;               /* that launched it */
    bool is_fresh;                /* launched since the legacy stream's last work */
    bool awaits_event;
    size_t unnamed_waits; /* the survey's, at its last launch */
    size_t waits;
};

struct numbered_stream {
    uint32_t process, id; /* the key */
    uint32_t stream;
};

struct survey {
    struct streams *streams;
    const struct timeline *timeline;
    struct watched *watched; /* by a stream's place */
    uint32_t *legacy;        /* by process: its legacy stream among those, or NONE */
    struct row_list *fresh;  /* by a process's place */
    TABLE(struct numbered_stream) by_number;
    size_t unnamed_waits;
    bool shares_stream, waits_for_all;
    struct queue_survey *queue;
    struct interval *active; /* by actor: from its first launch in the window to its work's end */
    size_t actor_count;
};

static void number_streams(struct survey *survey)
{
    for (uint32_t place = 0; place < survey->timeline->streams->rows.count; place++) {
        const struct stream *stream = timeline_stream_at(survey->timeline, place);
        const uint32_t key[] = {stream->process, stream->id};
        TABLE_ROW(&survey->by_number, &key)->stream = place;
    }
}

static uint32_t find_stream(const struct survey *survey, uint32_t process, uint32_t id)
{
    const uint32_t key[] = {process, id};
    uint32_t row = TABLE_FIND(&survey->by_number, &key);
    return row == NONE ? NONE : survey->by_number.items[row].stream;
}

/* Whether an event may explain why the stream's next work starts late. */
static bool may_await_event(const struct survey *survey, uint32_t stream)
{
    return stream != NONE && (survey->watched[stream].awaits_event ||
                              survey->watched[stream].unnamed_waits != survey->unnamed_waits);
}

/* Later contexts number theirs otherwise, but synchronous copies and memsets always go there. */
static void find_legacy(struct survey *survey)
{
    const struct timeline *timeline = survey->timeline;
    const struct trace *trace = timeline->trace;
    size_t missing = 0;
    ARRAY_EACH (process, &timeline->processes->rows) {
        survey->legacy[*process] = find_stream(survey, *process, FIRST_LEGACY_STREAM);
        missing += survey->legacy[*process] == NONE;
    }
    for (const struct operation *operation = timeline->operations;
         missing && operation < timeline->operations + timeline->count; operation++) {
        const struct call *launch = timeline_launch(timeline, operation);
        struct call_kind kind = launch ? call_kind_of(trace, launch) : (struct call_kind){0};
        uint32_t *legacy = &survey->legacy[operation_stream(trace, operation)->process];
        if (*legacy == NONE && (kind.class == CALL_COPY || (kind.flags & CALL_MEMSET)) &&
            !(kind.flags & CALL_ASYNC) && !strstr(call_name(trace, launch), "WithStream")) {
            *legacy = timeline_stream_of(timeline, operation);
            missing--;
        }
    }
    ARRAY_EACH (process, &timeline->processes->rows) {
        uint32_t stream = survey->legacy[*process];
        survey->streams->legacy_ids[*process] =
            stream == NONE ? FIRST_LEGACY_STREAM : timeline_stream_at(timeline, stream)->id;
        if (stream != NONE)
            survey->streams->facts[stream].kind = STREAM_LEGACY;
    }
}

static void find_in_flight(struct streams *streams, const struct timeline *timeline)
{
    OWNED bool *has_launch = allocate(timeline->streams->rows.count, sizeof *has_launch);
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++)
        if (operation->launch != NONE)
            has_launch[timeline_stream_of(timeline, operation)] = true;
        else if (!has_launch[timeline_stream_of(timeline, operation)])
            streams->facts[timeline_stream_of(timeline, operation)].in_flight = operation;
        else
            streams->has_strays = true;
    /* A stream with no launch at all may be fed by something that was not traced. */
    for (size_t stream = 0; stream < timeline->streams->rows.count; stream++)
        if (!has_launch[stream] && streams->facts[stream].in_flight) {
            streams->facts[stream].in_flight = NULL;
            streams->has_strays = true;
        }
}

/* Something that was ready at `ready` and went ahead at `start`, set against earlier work. */
struct follower {
    int64_t ready, start;
    struct demand demand;
    bool is_excused; /* an event may explain its wait */
};

static void weigh(struct survey *survey, uint32_t stream, const struct follower *follower,
                  const struct operation *earlier, bool is_ordered)
{
    if (follower->start + OVERLAP_SLACK < earlier->end && is_ordered)
        survey->streams->facts[stream].kind = STREAM_NON_BLOCKING;
    else if (!follower->is_excused && earlier->end > follower->ready + DISPATCH_UNSEEN &&
             follower->start + OVERLAP_SLACK >= earlier->end &&
             follower->start - earlier->end <= DISPATCH_UNSEEN &&
             demands_fit(follower->demand, demand_of(survey->timeline, earlier)))
        survey->watched[stream].waits++;
}

/* Two threads' calls that overlap may have reached the driver in either order. */
static bool came_before(const struct survey *survey, const struct operation *earlier,
                        const struct visit *visit)
{
    return timeline_launch(survey->timeline, earlier)->end <= visit->call->start;
}

static struct row_list *fresh_of(const struct survey *survey, const struct visit *visit)
{
    return &survey->fresh[timeline_process_of(survey->timeline, visit->call)];
}

static void meet_legacy(struct survey *survey, const struct visit *visit,
                        const struct follower *follower)
{
    struct row_list *fresh = fresh_of(survey, visit);
    ARRAY_EACH (stream, &fresh->rows) {
        struct watched *watched = &survey->watched[*stream];
        watched->is_fresh = false;
        weigh(survey, *stream, follower, watched->last, came_before(survey, watched->last, visit));
    }
    fresh->rows.count = 0;
}

static const struct operation *last_in_legacy(const struct survey *survey,
                                              const struct visit *visit)
{
    uint32_t legacy = survey->legacy[call_process(survey->timeline->trace, visit->call)];
    return legacy == NONE ? NULL : survey->watched[legacy].last;
}

static void see_launch(struct survey *survey, const struct visit *visit,
                       const struct operation *operation)
{
    const struct timeline *timeline = survey->timeline;
    uint32_t stream = timeline_stream_of(timeline, operation);
    struct watched *watched = &survey->watched[stream];
    struct stream_facts *facts = &survey->streams->facts[stream];
    const struct operation *legacy = last_in_legacy(survey, visit);
    if (facts->kind == STREAM_LEGACY ? fresh_of(survey, visit)->rows.count > 0 : legacy != NULL) {
        bool waits = launch_wait_of(timeline->trace, visit->call, operation) != WAITS_FOR_NOTHING;
        struct follower follower = {max64(waits ? visit->call->start : visit->call->end,
                                          watched->last ? watched->last->end : INT64_MIN),
                                    operation->start, demand_of(timeline, operation),
                                    may_await_event(survey, stream)};
        if (facts->kind == STREAM_LEGACY)
            meet_legacy(survey, visit, &follower);
        else if (legacy)
            weigh(survey, stream, &follower, legacy, came_before(survey, legacy, visit));
    }
    if (facts->kind != STREAM_LEGACY && !watched->is_fresh) {
        watched->is_fresh = true;
        *ARRAY_PUSH(&fresh_of(survey, visit)->rows) = stream;
    }
    if (timeline_in_window(timeline, operation)) {
        survey->shares_stream |= watched->last && watched->actor != visit->actor;
        struct interval *active = &survey->active[visit->actor];
        *active = active->end ? (struct interval){active->start, max64(active->end, operation->end)}
                              : (struct interval){visit->call->start, operation->end};
    }
    facts->launches++;
    watched->last = timeline_launched(timeline, visit->end_position - 1);
    watched->actor = visit->actor;
    watched->awaits_event = false;
    watched->unnamed_waits = survey->unnamed_waits;
    queue_survey_see(survey->queue, stream, visit->call, watched->last->end);
}

static void see_wait(struct survey *survey, const struct visit *visit)
{
    const struct timeline *timeline = survey->timeline;
    const struct call *call = visit->call;
    if (visit->kind.class == CALL_STREAM_WAIT) {
        const struct link *link = trace_link_of(timeline->trace, visit->index);
        survey->unnamed_waits += !link || link->stream_id == NONE;
        uint32_t stream = link ? find_stream(survey, link->of.process, link->stream_id) : NONE;
        if (stream != NONE)
            survey->watched[stream].awaits_event = true;
    } else if (visit->kind.class == CALL_SYNC_STREAM) {
        if (!fresh_of(survey, visit)->rows.count ||
            !streams_uses_legacy(survey->streams, timeline, visit))
            return;
        const struct operation *legacy = last_in_legacy(survey, visit);
        uint32_t stream = survey->legacy[call_process(timeline->trace, call)];
        meet_legacy(survey, visit,
                    &(struct follower){max64(call->start, legacy ? legacy->end : INT64_MIN),
                                       call->end,
                                       {NO_ENGINE, 0},
                                       may_await_event(survey, stream)});
    } else if (call_waits_for_device(visit->kind)) {
        survey->waits_for_all |= intervals_touch(&timeline->window, call->start, call->end);
    }
}

static bool run_side_by_side(const struct survey *survey)
{
    CLEANUP(intervals_deinit) struct intervals all = {0};
    for (size_t actor = 0; actor < survey->actor_count; actor++)
        if (survey->active[actor].end)
            intervals_add(&all, survey->active[actor].start, survey->active[actor].end);
    size_t count = all.list.count;
    intervals_normalise(&all);
    return all.list.count < count;
}

static void conclude(const struct survey *survey)
{
    struct streams *streams = survey->streams;
    bool has_legacy = false, may_block = false;
    for (size_t stream = 0; stream < survey->timeline->streams->rows.count; stream++) {
        struct stream_facts *facts = &streams->facts[stream];
        if (facts->kind == STREAM_UNTOLD && survey->watched[stream].waits >= FEWEST_WAITS)
            facts->kind = STREAM_BLOCKING;
        streams->blocking_count += facts->kind == STREAM_BLOCKING;
        has_legacy |= facts->launches && facts->kind == STREAM_LEGACY;
        may_block |=
            facts->launches && (facts->kind == STREAM_BLOCKING || facts->kind == STREAM_UNTOLD);
    }
    streams->threads_meet =
        run_side_by_side(survey) &&
        (survey->shares_stream || survey->waits_for_all || (has_legacy && may_block));
}

void streams_init(struct streams *streams, const struct schedule *schedule)
{
    const struct timeline *timeline = schedule->timeline;
    const struct trace *trace = timeline->trace;
    *streams =
        (struct streams){allocate(timeline->streams->rows.count, sizeof(struct stream_facts)),
                         allocate(trace->processes.count, sizeof(uint32_t))};
    struct survey survey = {streams,
                            timeline,
                            allocate(timeline->streams->rows.count, sizeof(struct watched)),
                            allocate(trace->processes.count, sizeof(uint32_t)),
                            allocate(timeline->processes->rows.count, sizeof(struct row_list)),
                            .queue = queue_survey_begin(timeline),
                            .active = allocate(schedule->actor_count, sizeof(struct interval)),
                            .actor_count = schedule->actor_count};
    find_in_flight(streams, timeline);
    number_streams(&survey);
    find_legacy(&survey);
    for (struct visit visit = {0}; schedule_next(schedule, &visit);) {
        const struct operation *operation = visit_operation(timeline, &visit);
        if (operation)
            see_launch(&survey, &visit, operation);
        else
            see_wait(&survey, &visit);
    }
    conclude(&survey);
    streams->queue = queue_survey_end(survey.queue);
    release(survey.watched);
    release(survey.legacy);
    release(survey.active);
    table_deinit(&survey.by_number);
    for (size_t place = 0; place < timeline->processes->rows.count; place++)
        array_deinit(&survey.fresh[place].rows);
    release(survey.fresh);
}

void streams_deinit(struct streams *streams)
{
    release(streams->facts);
    release(streams->legacy_ids);
}

bool streams_uses_legacy(const struct streams *streams, const struct timeline *timeline,
                         const struct visit *visit)
{
    const struct operation *operation = visit_operation(timeline, visit);
    if (operation)
        return streams->facts[timeline_stream_of(timeline, operation)].kind == STREAM_LEGACY;
    const struct link *link = trace_link_of(timeline->trace, visit->index);
    return link && link->stream_id == streams->legacy_ids[link->of.process];
}
