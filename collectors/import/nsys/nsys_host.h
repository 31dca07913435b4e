/* What an export says of host threads: call chains, libc calls, samples, switches and the GIL. */
#ifndef GPUGAP_IMPORT_NSYS_HOST_H
#define GPUGAP_IMPORT_NSYS_HOST_H

#include "nsys_ids.h"
#include "src/trace/scan.h"

struct nsys_call_chain {
    struct {
        uint32_t thread, correlation;
    } call;
    int64_t chain;
};

struct nsys_python_sample {
    int64_t global, time;
    const char *json;
};

/* What the scans of other tables come across. All zeros is empty. */
struct nsys_host {
    ARRAY(struct nsys_call_chain) call_chains;
    struct names texts;
    ARRAY(struct nsys_python_sample) python;
};

void nsys_host_deinit(struct nsys_host *host);

/* An NVTX mark, which may be a Python sample. */
void nsys_host_add_mark(struct nsys_host *host, int64_t time, int64_t global, const char *json);

/* After the calls and ranges: adds sites and samples, and takes the GIL's ranges out. */
MUST_CHECK struct error *nsys_host_read(struct nsys_host *host, struct database *database,
                                        const struct nsys_strings *strings, struct trace *trace);

#endif
