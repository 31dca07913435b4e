/* What a file's name suggests, where its content cannot say. */
#ifndef GPUGAP_CLI_FILE_NAMES_H
#define GPUGAP_CLI_FILE_NAMES_H

#include "src/base/memory.h"

/* Each leaves aside the folder, and endings such as ".gz". */

/* Whether only a trace is named so. */
bool is_named_as_trace(const char *path);

/* Whether traces are named so, among other things. */
bool is_named_like_trace(const char *path);

/* "rank#.json" of "rank12.json", or "" if it has no number. The caller owns the string. */
char *numbering_of(const char *path);

#endif
