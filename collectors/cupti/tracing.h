/* Taking hold of CUPTI, and switching it and the sampler on and off. It is never finalized. */
#ifndef GPUGAP_CUPTI_TRACING_H
#define GPUGAP_CUPTI_TRACING_H

#include <stdbool.h>

/*
 * On the thread that starts CUDA, even in a paused job: a later subscription waits for the GPU to
 * be idle, which it may never be. A block has no such choice, and leaves that wait to the writer
 * thread. Returns why nothing can be traced, or NULL; it may then be called again.
 */
const char *tracing_attach(void);

/* Into the journal, once for each spool. */
void tracing_describe_process(void);

/* For a spool or piece that may lack the record of the allocation. */
void tracing_note_managed_memory(void);

/* Before a late switch, since the interlock must know the calls under way. The first one waits. */
void tracing_prepare_to_wake(void);

/*
 * On failure, puts the reason into the journal. `is_late`: not on that thread, and CUDA is already
 * at work.
 */
bool tracing_switch_on(bool is_late);

/* CUPTI's kinds of record are the whole process's, so they are left to a tool that has taken over.
 */
void tracing_switch_off(bool records_too);

#endif
