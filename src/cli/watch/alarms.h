/* What in a stretch of a watched job is worth saving. This does no I/O. */
#ifndef GPUGAP_CLI_ALARMS_H
#define GPUGAP_CLI_ALARMS_H

#include "src/result/result.h"

struct thresholds {
    int64_t factor, least_extra; /* for a slow step */
    int64_t silence;
    int64_t cooldown, most_saves;
};

enum { REMEMBERED_CAUSES = 64 };

/* What the checks so far have found. Times are real ones. It is plain bytes, and all zeros at
 * first. */
struct watch_memory {
    int64_t checked_at;
    int64_t judged_until; /* steps before this are done with */
    int64_t usual_step;   /* of the last loop that was under way; 0: none so far */
    int64_t last_work;    /* when the GPUs last did anything */
    int64_t told_silence; /* the `last_work` of one that has been dealt with */
    int64_t told_until;   /* the end of the last slow step that has */
    int64_t saves, passed_over;
    struct saved_cause {
        uint64_t words;
        int64_t time, extra;
    } causes[REMEMBERED_CAUSES];
};

/* One stretch, analysed. */
struct stretch_facts {
    const struct result *result;
    int64_t origin, end; /* of its trace */
    int64_t last_work;   /* 0: it has none */
    bool is_last;        /* the job has ended */
};

/* Sentences without their stops, parted by line breaks. With none, there is nothing to save. */
struct alarm {
    struct text words;
    bool is_silence, is_unsaved; /* the second: all the saves that were allowed have been made */
};

/* Judges what is new in the stretch, and remembers that. */
void alarm_raise(struct alarm *alarm, const struct stretch_facts *stretch,
                 const struct thresholds *thresholds, struct watch_memory *memory);

/* From when the next check must read. */
int64_t watch_needs_from(const struct watch_memory *memory);

#endif
