/* The name of a new trace, and the folder beside it that holds its spools until it is written. */
#ifndef GPUGAP_CLI_TRACE_PATH_H
#define GPUGAP_CLI_TRACE_PATH_H

#include "src/base/text.h"

struct trace_path {
    char *file;
    char *spools; /* absolute; removed with this, unless temporary_keep was called */
    bool replace;
};

/*
 * What names a program's traces, once a number and the suffix are added: the program's name, or
 * the absolute path that `pattern` stands for, if that is not NULL. The caller owns the string.
 */
MUST_CHECK struct error *trace_path_stem(const char *pattern, const char *program, char **stem);

/* Adds the pattern, with its value for each %q{VAR}. */
MUST_CHECK struct error *path_with_variables(const char *pattern, struct text *path);

/* `pattern` may hold %p, %h, %q{VAR} and %%; with NULL, the name is a free one after `stem`. */
MUST_CHECK struct error *trace_path_reserve(const char *pattern, const char *stem, bool replace,
                                            struct trace_path *path);
void trace_path_deinit(struct trace_path *path);

/*
 * Gives the finished file its name. If another has taken that meanwhile, `file` becomes a free one.
 */
MUST_CHECK struct error *trace_path_publish(struct trace_path *path, const char *finished);

#endif
