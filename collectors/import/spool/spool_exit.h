/*
 * How the recorded program ended, which its spools cannot say. It is kept beside them as the name
 * of an empty file, exit-STATUS-SIGNAL, which a full disk or a limit on file size still allows.
 */
#ifndef GPUGAP_IMPORT_SPOOL_EXIT_H
#define GPUGAP_IMPORT_SPOOL_EXIT_H

#include "src/trace/trace.h"

void spool_exit_write(const char *folder, int status, int signal);

/* Where the folder does not say, the trace becomes incomplete. */
void spool_exit_read(const char *folder, struct trace *trace);

#endif
