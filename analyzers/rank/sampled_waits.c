/* Waits in MPI or gloo, where only stacks show them. */
#include "analyzers/attribution/places.h"
#include "meetings.h"

/* A framework's own thread waits for the line that the main thread is at. */
static int64_t line_of(struct meetings *meetings, const struct sample *sample)
{
    const struct host_index *host = meetings->model->timeline->host;
    const struct trace *trace = host->trace;
    struct stack_facts facts = host->samples.stacks[sample->stack];
    const struct sample *master =
        facts.own ? NULL
                  : sample_near(&host->samples, host_main_thread(host, sample->thread),
                                sample->start + (sample->end - sample->start) / 2);
    uint32_t own = master ? host->samples.stacks[master->stack].own : facts.own;
    return meetings_line(
        meetings, rank_call_name(trace, &trace->frames.items[facts.rank_frame]),
        place_in_frame(trace, own, trace->frames.items[own].line, meetings->names));
}

/* A look stands for time on both sides of it, but not for that of a CUDA call. */
static struct interval stretch_of(const struct trace *trace, const struct sample *sample)
{
    struct interval stretch = {sample->start - sample->weight / 2,
                               sample->end + sample->weight / 2};
    const struct thread *thread = &trace->threads.items[sample->thread];
    uint32_t before = trace_call_begun_by(trace, sample->thread, sample->start),
             last = trace_call_begun_by(trace, sample->thread, sample->end),
             after = last == NONE ? thread->first_call : last + 1;
    int64_t earliest = before == NONE ? stretch.start
                                      : min64(sample->start, trace->calls.items[before].end),
            latest = after < thread->end_call ? trace->calls.items[after].start : stretch.end;
    /* What is cut off one side goes to the other, so that the looks keep their weight. */
    int64_t move =
        stretch.start < earliest ? earliest - stretch.start : min64(0, latest - stretch.end);
    return (struct interval){stretch.start + move, stretch.end + move};
}

/* A busy host makes the sampler miss looks, or their stacks. Only other code ends a wait. */
static bool shows_other_code(const struct sample_index *samples, const struct sample *sample)
{
    return samples->stacks[sample->stack].own && !sample_waits_for_rank(samples, sample);
}

static void add_thread(struct meetings *meetings, uint32_t thread, const struct intervals *timed)
{
    const struct timeline *timeline = meetings->model->timeline;
    const struct trace *trace = timeline->trace;
    const struct sample_index *samples = &timeline->host->samples;
    const struct sample *last = NULL;
    SAMPLES_IN (sample, trace, thread, timeline->window.list.items[0].start,
                ARRAY_LAST(&timeline->window.list)->end) {
        last = shows_other_code(samples, sample) ? NULL : last;
        if (!sample_waits_for_rank(samples, sample) ||
            !intervals_touch(&timeline->window, sample->start, sample->end) ||
            intervals_touch(timed, sample->start, sample->end))
            continue;
        struct interval stretch = stretch_of(trace, sample);
        struct meeting *open = last ? &ARRAY_LAST(&meetings->all)->meeting : NULL;
        /* Calls that were timed leave no doubt about the time between them. */
        bool goes_on = open &&
                       trace_call_begun_by(trace, thread, last->end) ==
                           trace_call_begun_by(trace, thread, sample->start) &&
                       (sample->activity != ACTIVITY_UNSEEN || stretch.start <= open->end);
        last = sample;
        if (goes_on) {
            open->end = max64(open->end, stretch.end);
            continue;
        }
        struct meeting meeting = {stretch.start, stretch.end, MEETING_SAMPLED,
                                  line_of(meetings, sample)};
        *ARRAY_PUSH(&meetings->all) = (struct found_meeting){
            meeting, sample->start, thread, NONE,
            .is_for_gradients = samples->stacks[sample->stack].rank_call == RANK_CALL_GRADIENTS};
    }
}

/* Other threads, such as gloo's own, wait while the program goes on. */
void add_sampled_waits(struct meetings *meetings)
{
    const struct timeline *timeline = meetings->model->timeline;
    if (!(timeline->host->samples.bottlenecks & BOTTLENECK(RANK)))
        return;
    CLEANUP(intervals_deinit) struct intervals timed = {0};
    ARRAY_EACH (found, &meetings->all)
        if (found->meeting.kind == MEETING_CALL)
            intervals_add(&timed, found->meeting.start, found->meeting.end);
    intervals_normalise(&timed);
    ARRAY_EACH (thread, &timeline->threads.rows)
        if (meetings->launches_kernels[*thread])
            add_thread(meetings, *thread, &timed);
}
