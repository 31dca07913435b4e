/* A job's findings, which take the place of its ranks' own. */
#ifndef GPUGAP_ANALYZERS_JOB_FINDINGS_H
#define GPUGAP_ANALYZERS_JOB_FINDINGS_H

#include "job_replay.h"

/* As for one process, a smaller saving is lost in the noise between two runs. */
static inline bool job_gains_by(const struct job *job, int64_t saving)
{
    return saving > 0 && saving >= job_span(job) / 50;
}

/*
 * Whether a saving on some of the ranks can be believed. Where others were not traced, the time
 * that all traced ranks spend in collectives may be a wait for those, which would only grow.
 */
bool job_can_blame(const struct job *job, int64_t saving);

/* "4.1 ms a step", or "330 ms in all". It belongs to the result. */
const char *job_time_words(const struct job *job, int64_t time);

/* Adds a copy of `like`, with that saving and no ranks yet. It lasts until the next is added. */
struct finding *job_add_finding(const struct job *job, const struct finding *like, int64_t saving);

/* Likewise one that no rank has by itself. It is a bound, and has no words yet. */
struct finding *job_new_finding(const struct job *job, const char *fix, const char *title,
                                const struct member *chief, int64_t saving);

/* Members are given in their order. */
void finding_add_rank(struct finding *finding, const struct member *member);

/* Takes `doing` for what makes the member late, if the finding is large enough to explain that. */
void blame_finding(const struct job *job, const struct finding *finding, struct member *member,
                   const char *doing);

/* own_fixes.c: what the ranks' own fixes save the job. `sharing` is what stop-sharing-gpu does. */
void try_own_fixes(const struct job *job, int64_t sharing);

/* balance.c. The last returns its saving, or 0. */
void try_balance(const struct job *job);
void try_filling_pipeline(const struct job *job);
int64_t try_own_gpus(const struct job *job);

/* communication.c */
void try_less_communication(const struct job *job);

void find_job_fixes(const struct job *job);

#endif
