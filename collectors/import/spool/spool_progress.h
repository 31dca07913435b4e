/*
 * A long recording's first pieces are turned into a trace inside its folder, and deleted. Should
 * gpugap be killed, that trace and the pieces that are left are the recording. The trace says how
 * far it has got, in lines of text:
 *
 *     spool PROCESS NEXT-PIECE NAME
 *     range ID START THREAD NAME DOMAIN      (one that is open in the spool above)
 */
#ifndef GPUGAP_IMPORT_SPOOL_PROGRESS_H
#define GPUGAP_IMPORT_SPOOL_PROGRESS_H

#include "spool_folder.h"

#define SPOOL_PARTIAL_TRACE ".trace"

/* For a folder of which only finished pieces have been read. */
void spool_progress_describe(const struct spool_folder *folder, struct text *progress);

/*
 * After the first survey, and with the trace still empty: reads the folder's partial trace if it is
 * needed, and goes on from there. If that holds all already, the folder is left with no spools.
 */
MUST_CHECK struct error *spool_progress_resume(struct spool_folder *folder, const char *path);

#endif
