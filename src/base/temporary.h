/*
 * What must not outlive the program, however it ends: files and folders, and the helper program
 * that writes to them. For the main thread only.
 */
#ifndef GPUGAP_BASE_TEMPORARY_H
#define GPUGAP_BASE_TEMPORARY_H

#include <signal.h>

#include "memory.h"

/* Holds signals back to the block's end, so that making a thing and noting it is one step. */
#define HOLD_SIGNALS CLEANUP(signals_resume) sigset_t held_ = signals_hold()
sigset_t signals_hold(void);
void signals_resume(const sigset_t *before);

/* The string stays the caller's, and must last until the same pointer is kept or removed. */
void temporary_add(const char *path);
void temporary_keep(const char *path);

/* Leaves a path that was kept. */
void temporary_remove(const char *path);

/* 0 for none. */
void temporary_set_helper(pid_t helper);

/* Ends the helper and removes the rest. It is safe in a signal handler. */
void temporary_abandon_all(void);

/* Follows no links. It is safe in a signal handler. */
void remove_tree(const char *path);

#endif
