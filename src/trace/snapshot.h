/*
 * How to get at what was last committed to an SQLite file, without changing it or its folder. That
 * depends on what lies beside it: a write-ahead log holds commits that the file lacks, and a
 * rollback journal undoes what it has too early.
 */
#ifndef GPUGAP_TRACE_SNAPSHOT_H
#define GPUGAP_TRACE_SNAPSHOT_H

#include "src/base/memory.h"

/* Differs once a database has been written to. It has no padding. */
struct database_stamp {
    int64_t size, seconds, nanoseconds;
    unsigned char heads[3][32]; /* of the file, its log and its journal, which count commits */
};

struct snapshot {
    char *path; /* with no link in it */
    char *uri;  /* what to open, read-only */
    /* With a writer perhaps. Only one connection, in one transaction, then sees one state. */
    bool is_shared;
    char *scratch; /* the folder of a copy, or NULL */
    struct database_stamp stamp;
};

MUST_CHECK struct error *snapshot_take(const char *path, struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/* After reading: fails if a writer began meanwhile, so that two states may have been mixed. */
MUST_CHECK struct error *snapshot_verify(const struct snapshot *snapshot);

#endif
