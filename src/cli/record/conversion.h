/*
 * Turns a folder of spools into a store. A long recording is converted while it grows, so that its
 * trace is ready soon after the program ends and is never in memory as a whole.
 */
#ifndef GPUGAP_CLI_CONVERSION_H
#define GPUGAP_CLI_CONVERSION_H

#include "collectors/import/spool/spool_folder.h"
#include "src/trace/store.h"

/* It points into itself, so it must not be moved. */
struct conversion {
    char *file; /* the store being written, inside the folder */
    struct trace trace;
    struct spool_folder folder;
    struct store_writer store;
    int64_t total, unread; /* bytes in the spools */
    int64_t operations;    /* converted so far */
    struct error *error;   /* the first; it ends the conversion, and not the recording */
};

void conversion_init(struct conversion *conversion, const char *folder);
void conversion_deinit(struct conversion *conversion);

/* Removes what has been written of the store. */
void conversion_discard(struct conversion *conversion);

/* Converts a little if much is waiting. Returns whether it did. */
bool conversion_keep_up(struct conversion *conversion);

/* The pid of a process that is still writing its spool, or 0. */
int64_t conversion_find_writer(struct conversion *conversion);

bool conversion_reached_limit(const struct conversion *conversion);

MUST_CHECK struct error *conversion_finish(struct conversion *conversion);

#endif
