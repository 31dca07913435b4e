/* Reads a folder of spools into one trace, following them while their processes still write. */
#ifndef GPUGAP_IMPORT_SPOOL_FOLDER_H
#define GPUGAP_IMPORT_SPOOL_FOLDER_H

#include "spool_list.h"
#include "spool_reader.h"
#include "src/trace/part.h"

struct followed_spool {
    size_t piece; /* among those listed: the one that `offset` is in */
    int64_t offset;
    struct spool_reader reader;
};

/* It points into itself, so it must not be moved. */
struct spool_folder {
    struct trace *trace;
    struct symbolizer *symbolizer, own_symbolizer;
    struct spool_list list;
    ARRAY(struct followed_spool) spools; /* one for each that is listed */
};

/* `symbolizer` is one that the caller keeps from folder to folder, or NULL. */
void spool_folder_init(struct spool_folder *folder, struct trace *trace,
                       struct symbolizer *symbolizer);

/* Looks for new spools and new bytes. */
MUST_CHECK struct error *spool_folder_survey(struct spool_folder *folder, const char *path);

/* Bytes that were surveyed and not yet read: all, or those in finished pieces. */
int64_t spool_folder_unread(const struct spool_folder *folder, bool only_finished);

/* Reads at most `limit` of them. */
MUST_CHECK struct error *spool_folder_read(struct spool_folder *folder, int64_t limit);

/* Reads one finished piece, if there is one. */
MUST_CHECK struct error *spool_folder_read_finished(struct spool_folder *folder);

/* Deletes the pieces that have been read, but for each spool's last. */
void spool_folder_delete_read(struct spool_folder *folder);

/*
 * For spools that lose their oldest pieces as they go on: reads all that they have from `from` on,
 * and gives the time that all of them still cover.
 */
MUST_CHECK struct error *spool_folder_read_since(struct spool_folder *folder, int64_t from,
                                                 struct time_span *covered);

/* Finishes every reader and releases the folder. Harmless a second time. */
void spool_folder_finish(struct spool_folder *folder);

#endif
