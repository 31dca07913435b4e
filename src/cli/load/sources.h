/* What is to be analysed as one trace: a file, or the recordings of processes that shared a GPU and
 * are not different ranks. */
#ifndef GPUGAP_CLI_SOURCES_H
#define GPUGAP_CLI_SOURCES_H

#include "src/base/files.h"
#include "src/cli/options.h"

struct source {
    ARRAY(const char *) paths;
};

/* All zeros is empty. */
struct sources {
    struct path_list found; /* owns the paths that came from folders */
    ARRAY(struct source) all;
};

void sources_deinit(struct sources *sources);

/* Opens out each folder, and drops the paths that are known to repeat others. */
MUST_CHECK struct error *sources_find(const struct words *paths, struct sources *sources);

/* Whether reading `path`, a file or a folder, would read `file`. */
bool source_includes(const char *path, const char *file);

#endif
