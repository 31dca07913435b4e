/* Folders, scratch space and other programs. */
#ifndef GPUGAP_BASE_FILES_H
#define GPUGAP_BASE_FILES_H

#include "memory.h"

/* Owns its strings. */
struct path_list {
    ARRAY(char *) paths;
};

void path_list_deinit(struct path_list *list);

/* Even a link that leads nowhere does. */
bool name_exists(const char *path);
bool is_folder(const char *path);
bool is_regular_file(const char *path);
bool is_same_file(const char *path, const char *other);

/* Adds "FOLDER/NAME" for each entry that is not hidden, with numbers in their natural order. */
MUST_CHECK struct error *list_folder(const char *folder, struct path_list *list);

/* Makes a temporary folder under $TMPDIR. For a variable with CLEANUP(scratch_folder_destroy). */
MUST_CHECK struct error *scratch_folder_create(char **path);
void scratch_folder_destroy(char **path);

/* Renames a file, unless `name` is taken and `replace` is false. Returns 0, or why not: an errno.
 */
int file_publish(const char *file, const char *name, bool replace);

/* What to do about a write that failed with that errno. */
const char *write_remedy(int cause);

/* Where a program is on $PATH, or NULL. The caller owns the string. */
char *find_on_path(const char *program);

/*
 * Runs a program and waits for it. Its output and errors go to the file `log`. `*status` is as a
 * shell gives it.
 */
MUST_CHECK struct error *run_logged(char *const *arguments, const char *log, int *status);

/* A file's last line that holds `part` and is not blank. The caller owns the string. */
char *last_line_of(const char *path, const char *part);

#endif
