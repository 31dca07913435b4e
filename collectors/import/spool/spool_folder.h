/* Reads a folder of spools into one trace, following them while their processes still write. */
#ifndef GPUGAP_IMPORT_SPOOL_FOLDER_H
#define GPUGAP_IMPORT_SPOOL_FOLDER_H

#include "spool_reader.h"

struct followed_spool {
    char *path;
    int64_t offset, size;
    struct spool_reader reader;
};

struct spool_folder {
    const char *path; /* the caller's */
    struct trace *trace;
    struct symbolizer symbolizer;
    ARRAY(struct followed_spool) spools;
    uint32_t unreadable; /* the name of a spool that had no header at the last survey, or 0 */
};

bool spool_folder_recognises(const char *path);

/* When its first spool was begun, by their names, in real time; 0 if they do not say. */
int64_t spool_folder_start(const char *path);

void spool_folder_init(struct spool_folder *folder, const char *path, struct trace *trace);

/* Looks for new spools and new bytes; `*total` and `*unread` count the bytes of all of them. */
MUST_CHECK struct error *spool_folder_survey(struct spool_folder *folder, int64_t *total,
                                             int64_t *unread);

/* Reads at most `limit` of the bytes surveyed. */
MUST_CHECK struct error *spool_folder_read(struct spool_folder *folder, int64_t limit);

/* The `spool_ending` in its end mark, read or not; -1 if it has none yet. */
int followed_spool_ending(const struct followed_spool *spool);

/* Finishes every reader and releases the folder. Harmless a second time. */
void spool_folder_finish(struct spool_folder *folder);

#endif
