/* What is known of hardware and libraries, and is not in a trace. Each table gives its source. */
#ifndef GPUGAP_ANALYZERS_VENDOR_H
#define GPUGAP_ANALYZERS_VENDOR_H

#include "src/base/units.h"
#include "src/trace/trace.h"

/* From recordings of gap-zoo's fixed cases on an H100. */
#define GRAPH_LAUNCH_TIME (6 * MICROSECOND) /* cudaGraphLaunch itself */
#define GRAPH_LATENCY (5 * MICROSECOND)     /* from its return to the first node */
#define GRAPH_NODE_GAP 300
#define LAUNCH_LATENCY (2 * MICROSECOND) /* from a launch's return to its work, on an idle GPU */
#define COPY_LATENCY (2 * MICROSECOND)   /* what a pinned copy takes beyond its bytes */
#define WAKE_UP_TIME (6 * MICROSECOND)   /* from the work's end to the return of a wait for it */

/* Launches that one stream holds before the next blocks; gap-zoo's decoy.full-queue shows it. */
enum { QUEUE_DEPTH = 1022 };

/* CUPTI's number for the legacy default stream of a process's first context, as nsys lists it. */
enum { FIRST_LEGACY_STREAM = 7 };

/* Between two queued operations, where the trace has no example. */
int64_t vendor_dispatch_gap(enum operation_kind before, enum operation_kind after);

/* Of a pinned copy between host and device, in bytes a nanosecond. */
double vendor_link_rate(const struct trace *trace, const struct device *device);

/* How many such blocks a multiprocessor surely holds. The block has threads. */
int64_t vendor_resident_blocks(const struct device *device, struct block_shape block);

struct globs {
    const char *const *patterns;
    size_t count;
};

/* By its whole name, its function with namespaces, or its function alone. */
bool vendor_kernel_matches(const char *glob, const char *kernel);

/* Whether the kernel is a known library's that moves data between GPUs, or matches one of `more`.
 */
bool vendor_is_communication(const char *kernel, struct globs more);

/* Whether only a compiler launches the kernel, while it tries its candidates. */
bool vendor_is_tuning(const char *kernel);

/* If a profiler gives this name to each step, the label for them all; else "". */
const char *vendor_step_label(const char *range);

/* Whether the NVTX domain is a library's, which marks ranges unasked. */
bool vendor_is_library_domain(const char *domain);

#endif
