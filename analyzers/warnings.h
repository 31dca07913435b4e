/* What the reader of a report should know before trusting it, and the calls that failed. */
#ifndef GPUGAP_ANALYZERS_WARNINGS_H
#define GPUGAP_ANALYZERS_WARNINGS_H

#include "analyzers/attribution/host_profile.h"
#include "src/result/result.h"

void warn_about_device(const struct attribution *attribution, const struct host_profile *profile,
                       const struct device_result *device, struct result *result);

/* Of those for kernels that communicate. */
void warn_about_globs(const struct trace *trace, struct globs globs, struct result *result);

/*
 * Call it after all devices. `device_of`, by process, gives its first device in the result, or -1.
 */
void warn_about_trace(struct host_index *host, const int64_t *device_of, struct result *result);

#endif
