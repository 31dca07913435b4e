/* This process's side of a paused job, as paused_job.h describes. In any other, nothing is asked.
 */
#ifndef GPUGAP_GUEST_JOB_H
#define GPUGAP_GUEST_JOB_H

#include <stdbool.h>

/* From now on a capture waits for this process to answer. */
void job_join(void);
void job_leave(void);

/* If a new capture is asked for, puts its folder and limits into the settings. */
bool job_take_request(void);

/* Takes the start of the capture under way once that is given, and ends it if another has begun. */
void job_follow_request(void);

#endif
