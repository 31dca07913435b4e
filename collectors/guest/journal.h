/*
 * Records made on the program's own threads (ranges, stacks, strings), held in a fixed buffer until
 * the writer thread takes them. Appending costs one short lock and never waits for I/O: a record
 * that finds no room is dropped.
 */
#ifndef GPUGAP_GUEST_JOURNAL_H
#define GPUGAP_GUEST_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>

#include "collectors/spool_format.h"

bool journal_append(const struct spool_record *record);

/* As journal_append, and tells the reader where edges were dropped. */
void journal_append_edge(const struct spool_range_edge *edge);

/* Defines the string unless that was done lately. Returns its id; 0 for NULL. */
uint64_t journal_string(const char *text);

/* Whether `id` was defined lately. The memory is bounded, so it may forget. */
bool journal_knows(uint64_t id);

/* Appends a record that defines `id`, and remembers the id if there was room. */
void journal_define(uint64_t id, const struct spool_record *record);

/* A warning for the report. */
__attribute__((format(printf, 2, 3))) void journal_note(const char *code, const char *format, ...);

/* For a piece whose forerunners may be deleted unread. The codes must be constants. */
void journal_repeat_notes(void);

/* For the writer thread: all that was appended so far, valid until the next call. */
const void *journal_take(size_t *size);

/* For the writer thread: from now on it knows no id. */
void journal_define_anew(void);

/* Likewise before a new spool, and it drops every record too. */
void journal_forget(void);

/* In a child forked before CUDA started: keeps the strings, disowns the parent's ranges. */
void journal_after_fork(void);

#endif
