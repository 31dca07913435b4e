/* The spools in some folders, each as the files of its pieces. */
#ifndef GPUGAP_IMPORT_SPOOL_LIST_H
#define GPUGAP_IMPORT_SPOOL_LIST_H

#include "src/base/names.h"
#include "src/base/table.h"

struct piece_file {
    char *path;
    uint32_t number;
    int64_t time; /* when it was begun, by its name; 0 if that does not say */
    int64_t size;
};

struct listed_spool {
    const char *stem;                /* the key: the path that its pieces' have in common */
    int64_t pid;                     /* 0 for the spool of workers */
    ARRAY(struct piece_file) pieces; /* in order, and at least one; all but the last are finished */
};

/* All zeros is empty. */
struct spool_list {
    struct names names;
    TABLE(struct listed_spool) all;
    int64_t bytes;          /* of all pieces, those that were deleted too */
    const char *unreadable; /* the name of a spool that had no header at the last look, or NULL */
};

void spool_list_deinit(struct spool_list *list);

/* Looks for new spools, pieces and bytes. Spools keep their places. */
MUST_CHECK struct error *spool_list_update(struct spool_list *list, const char *folder);

/* Deletes the files of that many of its first pieces. The list forgets them, but for the last. */
void listed_spool_delete(struct listed_spool *spool, size_t count);

/* The `spool_ending` in its end mark; -1 if it has none yet. */
int listed_spool_ending(const struct listed_spool *spool);

bool spool_folder_recognises(const char *path);

/* When its first spool was begun, by their names, in real time; 0 if they do not say. */
int64_t spool_folder_start(const char *path);

#endif
