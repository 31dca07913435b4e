/*
 * The sampler's records on their way to the writer thread: a fixed ring with no lock, so that a
 * sampler that has lost its CPU holds nobody up. A record that finds no room is dropped.
 */
#ifndef GPUGAP_SAMPLER_SAMPLE_LOG_H
#define GPUGAP_SAMPLER_SAMPLE_LOG_H

#include <stdbool.h>
#include <stddef.h>

#include "collectors/spool_format.h"

bool sample_log_has_room(size_t size);
bool sample_log_append(const struct spool_record *record);

/* Appends a record that defines `id`, unless that was done lately. Returns `id`; 0 if it is lost.
 */
uint64_t sample_log_define(uint64_t id, const struct spool_record *record);

enum { SAMPLE_LOG_LONGEST_STRING = 4096 };

/* Likewise for a string. */
uint64_t sample_log_string(const char *text);

/* Knows no id any more. */
void sample_log_forget(void);

/* For the writer thread. */
void sample_log_drain(void (*write)(const struct spool_record *record));

#endif
