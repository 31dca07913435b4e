/*
 * Turns a folder of spools into a store. A long recording is converted while it grows, so that its
 * trace is ready soon after the program ends, and neither memory nor the disk holds all of it
 * twice.
 */
#ifndef GPUGAP_CLI_CONVERSION_H
#define GPUGAP_CLI_CONVERSION_H

#include "collectors/import/spool/spool_exit.h"
#include "collectors/import/spool/spool_progress.h"
#include "src/trace/store.h"

/* It points into itself, so it must not be moved. */
struct conversion {
    const char *path; /* the folder's; it is the caller's */
    char *file;       /* the store being written, inside the folder */
    struct trace trace;
    struct spool_folder folder;
    struct store_writer store;
    int64_t total;        /* bytes that the spools have had */
    int64_t unsaved;      /* those that were converted since the last checkpoint */
    bool has_checkpoint;  /* so the store holds what the spools no longer do */
    bool program_goes_on; /* although what was recorded has an exit status */
    int64_t operations;   /* converted so far */
    struct error *error;  /* the first; it ends the conversion, and not the recording */
};

void conversion_init(struct conversion *conversion, const char *folder);
void conversion_deinit(struct conversion *conversion);

/* Removes what has been written of the store since its last checkpoint. */
void conversion_discard(struct conversion *conversion);

/* Converts a little if much is waiting. Returns whether it did. */
bool conversion_keep_up(struct conversion *conversion);

/* The pid of a process that is still writing one of the spools, or 0. */
int64_t spools_find_writer(const struct spool_list *list);

/* Likewise, after a new look at the folder. */
int64_t conversion_find_writer(struct conversion *conversion);

/* These two go by the last look at the folder. */
size_t conversion_count_ended(const struct conversion *conversion, enum spool_ending ending);
bool conversion_has_spool_of(const struct conversion *conversion, int64_t pid);

MUST_CHECK struct error *conversion_finish(struct conversion *conversion, struct command_end ended);

#endif
