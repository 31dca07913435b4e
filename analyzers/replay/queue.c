#include "queue.h"

#include "analyzers/timeline/vendor.h"
#include "src/base/sort.h"

enum {
    SHALLOWEST_QUEUE = 64, /* a stream that stays at a lesser depth is paced by something else */
    FEWEST_AT_DEPTH = 16,  /* launches that find the queue at its deepest, and wait */
    SAMPLE = 4096,
};

struct backlog {
    ARRAY(int64_t) ends; /* of a stream's launches; those before `finished` are over */
    size_t finished;
};

struct queue_survey {
    const struct timeline *timeline;
    struct backlog *backlogs; /* by a stream's place */
    size_t deepest, at_deepest;
    size_t sampled;
    int64_t durations[SAMPLE]; /* of the first launches that were not held back */
};

struct queue_survey *queue_survey_begin(const struct timeline *timeline)
{
    struct queue_survey *survey = allocate(1, sizeof *survey);
    survey->timeline = timeline;
    survey->backlogs = allocate(timeline->streams->rows.count, sizeof(struct backlog));
    return survey;
}

void queue_survey_see(struct queue_survey *survey, uint32_t stream, const struct call *call,
                      int64_t end)
{
    struct backlog *backlog = &survey->backlogs[stream];
    size_t before = backlog->finished;
    while (backlog->finished < backlog->ends.count &&
           backlog->ends.items[backlog->finished] <= call->end)
        backlog->finished++;
    bool waited =
        backlog->finished > before && backlog->ends.items[backlog->finished - 1] > call->start;
    *ARRAY_PUSH(&backlog->ends) = end;
    size_t depth = backlog->ends.count - backlog->finished;
    if (depth > survey->deepest) {
        survey->deepest = depth;
        survey->at_deepest = 0;
    }
    survey->at_deepest += depth == survey->deepest && waited;
    if (survey->sampled < SAMPLE && !(waited && depth >= SHALLOWEST_QUEUE) &&
        call_kind_of(survey->timeline->trace, call).class == CALL_LAUNCH)
        survey->durations[survey->sampled++] = call->end - call->start;
    if (backlog->finished > depth + QUEUE_DEPTH) {
        memmove(backlog->ends.items, backlog->ends.items + backlog->finished, depth * sizeof end);
        backlog->ends.count = depth;
        backlog->finished = 0;
    }
}

struct queue queue_survey_end(struct queue_survey *survey)
{
    const struct host_index *host = survey->timeline->host;
    struct queue queue = {.filled = survey->deepest >= SHALLOWEST_QUEUE &&
                                    survey->at_deepest >= FEWEST_AT_DEPTH,
                          .quick_launch = host->quick_launch,
                          .median_launch = host->median_launch};
    queue.depth = queue.filled || survey->deepest > QUEUE_DEPTH ? survey->deepest : QUEUE_DEPTH;
    if (queue.filled && survey->sampled) {
        queue.quick_launch =
            min64(queue.quick_launch, select_percentile(survey->durations, survey->sampled, 25));
        queue.median_launch =
            min64(queue.median_launch, select_percentile(survey->durations, survey->sampled, 50));
    }
    for (size_t stream = 0; stream < survey->timeline->streams->rows.count; stream++)
        array_deinit(&survey->backlogs[stream].ends);
    release(survey->backlogs);
    release(survey);
    return queue;
}
