/* What in a stretch of a watched job is worth saving. This does no I/O. */
#ifndef GPUGAP_CLI_ALARMS_H
#define GPUGAP_CLI_ALARMS_H

#include "src/result/result.h"
#include "watch_memory.h"

struct thresholds {
    int64_t factor, least_extra; /* for a slow step */
    int64_t silence;
    int64_t cooldown, most_saves;
};

/* One stretch, analysed. */
struct stretch_facts {
    const struct trace *trace;
    const struct result *result;
    int64_t end;
    bool is_last; /* the job has ended */
};

/* Sentences without their stops, parted by line breaks. With none, there is nothing to save. */
struct alarm {
    struct text words;
    bool is_silence, is_unsaved; /* the second: all the saves that were allowed have been made */
};

/* Judges what is new in the stretch, and remembers that. */
void alarm_raise(struct alarm *alarm, const struct stretch_facts *stretch,
                 const struct thresholds *thresholds, struct watch_memory *memory);

#endif
