/* Which files of a folder are to be read. */
#ifndef GPUGAP_CLI_FOLDER_H
#define GPUGAP_CLI_FOLDER_H

#include "src/base/files.h"

/* All zeros is empty. */
struct folder_choice {
    /* What should be traces and cannot be read: loading one says why. */
    struct path_list broken;
    /* Its traces or its saved reports; or the folder itself, if it is one of spools. */
    struct path_list chosen;
    struct path_list remarks; /* for the user, on what was left out */
    bool has_traces;
};

void folder_choice_deinit(struct folder_choice *choice);

MUST_CHECK struct error *folder_choose(const char *folder, struct folder_choice *choice);

#endif
