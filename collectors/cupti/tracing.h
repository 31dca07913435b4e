/*
 * Switching CUPTI and the sampler on and off. Until the first switch, CUPTI is loaded but has not
 * been started, so it costs nothing and is free for other tools. It is never finalized.
 */
#ifndef GPUGAP_CUPTI_TRACING_H
#define GPUGAP_CUPTI_TRACING_H

#include <stdbool.h>

/* On the thread that starts CUDA. Returns why nothing can be traced, or NULL. */
const char *tracing_prepare(void);

/*
 * Each switch on follows an attach. If one fails, the journal says why. `is_late`: not on that
 * thread, and CUDA is already at work.
 */
bool tracing_attach(void);
bool tracing_switch_on(bool is_late);

/* CUPTI's kinds of record are the whole process's, so they are left to a tool that has taken over.
 */
void tracing_switch_off(bool records_too);

/* An old CUPTI goes on with those of GPU work when it is switched off. */
bool tracing_makes_records(void);

/* Puts the process and its CUPTI into the journal. */
void tracing_describe(void);

#endif
