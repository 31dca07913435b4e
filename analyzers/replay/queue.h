/* What a trace shows of the launch queue: how deep it is, and what a launch takes if it has room.
 */
#ifndef GPUGAP_ANALYZERS_QUEUE_H
#define GPUGAP_ANALYZERS_QUEUE_H

#include "analyzers/timeline/timeline.h"

struct queue {
    size_t depth; /* a stream with this many unfinished launches takes no more */
    bool filled;  /* so that depth was seen, and is not assumed */
    int64_t quick_launch, median_launch; /* as the host index's, of the launches not held back */
};

struct queue_survey;

struct queue_survey *queue_survey_begin(const struct timeline *timeline);
/* In the order of the calls. `stream` is a place, and `end` that of the call's last operation. */
void queue_survey_see(struct queue_survey *survey, uint32_t stream, const struct call *call,
                      int64_t end);
/* Frees the survey. */
struct queue queue_survey_end(struct queue_survey *survey);

#endif
