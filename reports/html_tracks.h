/*
 * The page's tracks: streams, threads' calls, and ranges by depth. A large trace is cut down to a
 * fixed number of items by merging runs of short events, except around its longest gaps.
 */
#ifndef GPUGAP_REPORTS_HTML_TRACKS_H
#define GPUGAP_REPORTS_HTML_TRACKS_H

#include "src/base/json_writer.h"
#include "src/result/result.h"
#include "src/trace/trace.h"

/* Adds the members "tracks", "names" and "summary". The result has at least one device. */
void html_put_tracks(struct json_writer *json, const struct trace *trace,
                     const struct result *result);

#endif
