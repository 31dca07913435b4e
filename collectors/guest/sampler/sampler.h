/*
 * A thread that looks at the threads which launch work, and at the main one, about once a period.
 * It stops no thread, allocates nothing and takes no lock: it reads what the
 * kernel tells of them, and their memory through the kernel. Whatever a machine refuses, it does
 * without.
 */
#ifndef GPUGAP_SAMPLER_SAMPLER_H
#define GPUGAP_SAMPLER_SAMPLER_H

#include "collectors/guest/python_layout.h"

/* Does nothing if the sample rate is 0. After a stop, it starts anew for another spool. */
void sampler_start(const struct python *python);

/* From any thread, and never waits. Past SPOOL_IMAGES threads, one must rest or end first. */
void sampler_watch(uint32_t tid);

/* The same for the calling thread, which is also made ready for a CPU timer if one is needed. */
void sampler_watch_self(void);

/* For a short time. Opening the first perf event can take tens of milliseconds. */
void sampler_wait_for_first_look(void);

/* Has it log what it holds and end, and waits a short time for that. */
void sampler_stop(void);

/* For a new piece of the spool. It takes effect at the next look. */
void sampler_define_anew(void);

#endif
