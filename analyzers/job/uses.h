/* The ranks that have a use for one fix, and what the job gains if they make it. */
#ifndef GPUGAP_ANALYZERS_JOB_USES_H
#define GPUGAP_ANALYZERS_JOB_USES_H

#include "job_findings.h"

struct use {
    struct member *member;
    const struct rank_gain *gain, *with; /* `with` is mended by the same change, or NULL */
    int64_t time;                        /* that both gain by themselves */
};

struct uses {
    ARRAY(struct use) all;
};

/* A gain that is minor on its rank is taken, in place of the rank's own finding, only if wanted. */
void uses_gather(const struct job *job, const char *fix, bool with_minor, struct uses *uses);

int64_t uses_saving(const struct job *job, const struct use *uses, size_t count);

/* The use that gains most by itself. */
const struct use *uses_chief(const struct uses *uses);

/* Whether the ranks lose their time in turn. */
bool uses_take_turns(const struct job *job, const struct uses *uses);

/* Whether the gain lies in the job's steps. */
bool gain_is_of_job(const struct job *job, const struct rank_gain *gain);

const struct place *finding_first_place(const struct finding *finding);
bool places_share_line(const struct place *one, const struct place *other);

/* use_findings.c: the finding has the words of the chief, and the lines of all. */
struct finding *uses_add_finding(const struct job *job, struct uses *uses, int64_t saving);

#endif
