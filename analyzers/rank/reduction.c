#include "reduction.h"

#include <inttypes.h>

#include "analyzers/fixes/fix.h"
#include "src/result/fields.h"
#include "ways.h"

static void describe_rank(struct rank_log *log, const struct model *model,
                          const struct process *owner, struct names *names)
{
    const struct trace *trace = model->trace;
    const struct iterations *steps = model->iterations;
    const struct intervals *span = steps->count ? &steps->steady : &model->timeline->window;
    int64_t origin = trace->facts.origin;
    log->gpu =
        names_keep(names, trace_name(trace, trace->devices.items[model->timeline->device].uuid));
    log->process = names_format(names, "%s %" PRId64 " %" PRId32, trace_name(trace, owner->host),
                                owner->pid, owner->rank);
    log->job_size = owner->job_size > 0 && owner->job_size <= LARGEST_JOB ? owner->job_size : 0;
    log->epoch = origin + max64(0, min64(owner->epoch, TIME_LIMIT));
    log->start = span->list.items[0].start - origin;
    log->end = ARRAY_LAST(&span->list)->end - origin;
    for (size_t step = 0; step < steps->count; step += iterations_stride(steps))
        *ARRAY_PUSH(&log->marks) = steps->starts.items[step] - origin;
    if (steps->count)
        *ARRAY_PUSH(&log->marks) = *ARRAY_LAST(&steps->starts) - origin;
}

static void add_meetings(struct reduction *reduction, const struct meetings *meetings)
{
    struct rank_log *log = &reduction->log;
    int64_t origin = reduction->model->trace->facts.origin;
    ARRAY_EACH (line, &meetings->lines)
        *ARRAY_PUSH(&log->lines) = *line;
    ARRAY_EACH (channel, &meetings->channels)
        *ARRAY_PUSH(&log->channels) = *channel;
    ARRAY_EACH (found, &meetings->all) {
        struct meeting meeting = found->meeting;
        for (size_t i = found->first_tie; i < found->end_tie; i++) {
            *ARRAY_PUSH(&log->ties) = meetings->ties.items[i];
            ARRAY_LAST(&log->ties)->meeting = (int64_t)log->meetings.count;
        }
        if (meeting.kind != MEETING_KERNEL && meetings->launches_kernels[found->thread])
            intervals_add(&reduction->host_waits, meeting.start, meeting.end);
        meeting.start -= origin;
        meeting.end -= origin;
        *ARRAY_PUSH(&log->meetings) = meeting;
    }
    intervals_normalise(&reduction->host_waits);
}

static void add_compute(struct reduction *reduction)
{
    const struct timeline *timeline = reduction->model->timeline;
    int64_t origin = timeline->trace->facts.origin;
    struct growing_curve compute = {0};
    for (size_t i = 0; i < timeline->count; i++) {
        const struct operation *operation = &timeline->operations[i];
        if (!timeline->host->facts.is_communication[operation->type] &&
            operation_type(timeline->trace, operation)->kind != OP_COPY &&
            timeline_in_window(timeline, operation))
            curve_add(&compute, &reduction->cuts, operation->start - origin,
                      operation->end - origin, INT64_MAX);
    }
    reduction->log.compute = compute.curve;
}

void reduction_init(struct reduction *reduction, const struct model *model,
                    const struct attribution *attribution, const struct process *owner,
                    struct names *names)
{
    *reduction = (struct reduction){.model = model};
    CLEANUP(meetings_deinit) struct meetings meetings;
    meetings_init(&meetings, model, names);
    /* The rank that all others wait for may never be seen waiting. */
    reduction->is_wanted = meetings.all.count || (owner->rank >= 0 && owner->job_size != 1);
    if (!reduction->is_wanted)
        return;
    describe_rank(&reduction->log, model, owner, names);
    add_meetings(reduction, &meetings);
    if (meetings.all.count)
        ways_find(&meetings, attribution, &reduction->log);
    cuts_init(&reduction->cuts, &reduction->log, (int64_t)model->iterations->count);
    add_compute(reduction);
    reduction->by_fix = allocate(fix_count, sizeof *reduction->by_fix);
    reduction->costs = allocate(fix_count, sizeof *reduction->costs);
}

void reduction_deinit(struct reduction *reduction)
{
    fields_deinit(log_fields, &reduction->log);
    cuts_deinit(&reduction->cuts);
    intervals_deinit(&reduction->host_waits);
    array_deinit(&reduction->queued.curve.stretches);
    for (size_t fix = 0; reduction->by_fix && fix < fix_count; fix++)
        array_deinit(&reduction->by_fix[fix].curve.stretches);
    release(reduction->by_fix);
    release(reduction->costs);
}

/* Spreads the amount over the parts of the gap in which the host does not wait for a rank. */
static void add_own_time(struct reduction *reduction, struct growing_curve *curve,
                         const struct idle_stretch *gap, int64_t amount)
{
    const struct intervals *waits = &reduction->host_waits;
    int64_t origin = reduction->model->trace->facts.origin, start = gap->start,
            own = gap->end - gap->start - intervals_overlap(waits, gap->start, gap->end);
    for (size_t i = intervals_find(waits, start); own > 0 && start < gap->end; i++) {
        bool has_wait = i < waits->list.count;
        int64_t end = has_wait ? min64(gap->end, waits->list.items[i].start) : gap->end;
        curve_add(curve, &reduction->cuts, start - origin, end - origin,
                  (int64_t)((double)amount * share_of(end - start, own)));
        start = has_wait ? waits->list.items[i].end : gap->end;
    }
}

static size_t first_with_id(const char *id)
{
    size_t fix = 0;
    while (strcmp(fixes[fix]->id, id) != 0 &&
           !(fixes[fix]->instead && strcmp(fixes[fix]->instead->id, id) == 0))
        fix++;
    return fix;
}

/* Its cost is part of another's. */
static bool is_included(size_t fix)
{
    const struct fix *first = fixes[first_with_id(fixes[fix]->id)];
    return first->includes == fixes[fix];
}

void reduction_add_gap(struct reduction *reduction, const struct gap *gap,
                       const struct fix_costs *fix_costs)
{
    if (!reduction->is_wanted)
        return;
    int64_t origin = reduction->model->trace->facts.origin, queued = 0;
    const struct idle_stretch *stretch = &gap->stretch;
    bool in_span = stretch->end - origin > reduction->log.start &&
                   stretch->start - origin < reduction->log.end;
    for (size_t fix = 0; fix < fix_count; fix++) {
        int64_t cost = fix_costs->costs[fix][0].total + fix_costs->costs[fix][1].total;
        if (in_span && cost > reduction->costs[fix] && !is_included(fix))
            add_own_time(reduction, &reduction->by_fix[first_with_id(fixes[fix]->id)], stretch,
                         cost - reduction->costs[fix]);
        reduction->costs[fix] = cost;
    }
    ARRAY_EACH (piece, &gap->pieces)
        queued += piece->cause == CAUSE_QUEUED ? piece->end - piece->start : 0;
    if (in_span)
        curve_add(&reduction->queued, &reduction->cuts, stretch->end - queued - origin,
                  stretch->end - origin, queued);
}

static void add_gain(struct reduction *reduction, struct finding finding, bool is_minor,
                     struct result *result)
{
    struct rank_gain *gain = ARRAY_PUSH(&reduction->log.gains);
    *gain = (struct rank_gain){finding, is_minor};
    fields_detach(finding_fields, &gain->finding, &result->names);
    if (finding_is_of_span(result, &finding))
        ARRAY_EACH (stretch, &reduction->by_fix[first_with_id(finding.fix)].curve.stretches)
            *ARRAY_PUSH(&gain->idle.stretches) = *stretch;
}

void reduction_finish(struct reduction *reduction, size_t first, struct finding_list *minor,
                      struct result *result)
{
    if (!reduction->is_wanted)
        return;
    for (size_t i = first; i < result->findings.count; i++)
        add_gain(reduction, result->findings.items[i], false, result);
    ARRAY_EACH (finding, &minor->all) {
        add_gain(reduction, *finding, true, result);
        fields_deinit(finding_fields, finding);
    }
    array_deinit(&minor->all);
    reduction->log.device = (int64_t)result->devices.count - 1;
    reduction->log.queued = reduction->queued.curve;
    *ARRAY_PUSH(&result->rank_logs) = reduction->log;
    reduction->queued = (struct growing_curve){0};
    reduction->log = (struct rank_log){0};
}
