/* What a result says of its trace as a whole. */
#ifndef GPUGAP_ANALYZERS_SUMMARY_H
#define GPUGAP_ANALYZERS_SUMMARY_H

#include "analyzers/timeline/window.h"
#include "analyzers/workers/requests.h"
#include "src/result/result.h"

/* `judged` reaches from the first window's start to the last one's end. */
void summarise_trace(const struct trace *trace, const struct window_options *window,
                     struct interval judged, struct result *result);

/* After the device's phases are known. */
void summarise_requests(const struct host_index *host, const struct requests *requests,
                        struct device_result *device, struct names *names);

/* Notes the hash of each file that holds a line of a finding. */
void summarise_sources(const struct trace *trace, struct result *result);

#endif
