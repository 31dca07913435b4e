/*
 * Where a result goes: stdout, or a file that appears whole or not at all. It is opened before the
 * slow work, so that a bad path costs nothing.
 */
#ifndef GPUGAP_CLI_OUTPUT_H
#define GPUGAP_CLI_OUTPUT_H

#include "reports/document.h"
#include "src/cli/options.h"

/* clang-format off */
#define OUTPUT_OPTIONS(format, choices, path) \
    {OPTION_CHOICE, "format", format, choices, "by default text, or what FILE's suffix says"}, \
    {OPTION_TEXT, "output", path, "FILE", "write here and not to stdout"}
/* clang-format on */

struct output {
    FILE *file;
    char *path, *temporary; /* `temporary` is NULL for stdout, a pipe or a device */
    enum replacing { REPLACE_NOTHING, REPLACE_REPORT, REPLACE_ANYTHING } replacing;
};

/* A NULL or "-" path is stdout. An existing file is replaced only with `replace`. */
MUST_CHECK struct error *output_open(const char *path, bool replace, struct output *output);

/*
 * A report can be made again, so it replaces an older one; but never an input, a trace or a budget.
 */
MUST_CHECK struct error *output_open_report(const char *path, const struct words *inputs,
                                            struct output *output);

/* What may not be replaced is refused here too, if it has appeared since the output was opened. */
MUST_CHECK struct error *output_commit(struct output *output);

/* Discards what was not committed. */
void output_close(struct output *output);

/*
 * Refuses to write over any of the inputs, or over a file that is read from one that is a folder.
 */
MUST_CHECK struct error *output_check_apart(const char *path, const struct words *inputs);

/* Writes the document, and releases it. */
void output_document(struct output *output, struct document *document, bool markdown);

/* The format `chosen`; if that is -1, the choice that the path's suffix names, or the first. */
int output_format_for(int chosen, const char *path, const char *choices);

#endif
