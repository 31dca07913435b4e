/*
 * Reads any supported trace. The format is told by content, never by name, and nothing is changed.
 */
#ifndef GPUGAP_IMPORT_IMPORT_H
#define GPUGAP_IMPORT_IMPORT_H

#include "src/base/input.h"
#include "src/trace/scan.h"
#include "src/trace/trace.h"

/* Of an input that was just opened: a name such as "sqlite" or "pytorch", or "" for none. */
const char *import_format(const struct input *input);

/* Whether it starts as a trace does. Unlike the format, this tells a trace from other JSON. */
bool import_recognises(const struct input *input);

/* Whether its tables are a trace's. */
bool import_recognises_tables(const struct database *database);

struct import_options {
    const char *nsys;        /* the user's choice of that program, or NULL */
    struct time_span window; /* from the origin; a reader may leave out what lies far from it */
};

/* Each fills a new trace and finishes it. The messages do not name the file. */
MUST_CHECK struct error *import_input(struct input *input, const char *path,
                                      struct import_options options, struct trace *trace);
MUST_CHECK struct error *import_spool_folder(const char *path, struct trace *trace);

#endif
