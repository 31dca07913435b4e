#include "vendor.h"

#include <fnmatch.h>

/* From the same recordings as the header's times: a change of engine costs more. */
int64_t vendor_dispatch_gap(enum operation_kind before, enum operation_kind after)
{
    return before == OP_COPY && after != OP_COPY ? 7000 : before == after ? 1000 : 1600;
}

/* About four fifths of 16 PCIe lanes' nominal rate, by the generation of GPU that brought each. */
double vendor_link_rate(const struct device *device)
{
    static const struct {
        int least_compute_major;
        double rate;
    } links[] = {{9, 52 /* PCIe 5 */}, {8, 25 /* PCIe 4 */}, {INT32_MIN, 12 /* PCIe 3 */}};
    size_t row = 0;
    while (device->compute_major < links[row].least_compute_major)
        row++;
    return links[row].rate;
}

/* The kernels' names in traces of NCCL and RCCL. */
bool vendor_is_communication(const char *kernel)
{
    static const char *const prefixes[] = {"nccl", "rccl", "void nccl", "void rccl", NULL};
    return starts_with_any(kernel, prefixes);
}

/* From torch/profiler/profiler.py, vLLM's v1/worker/gpu_worker.py and traces of SGLang. */
const char *vendor_step_label(const char *range)
{
    static const struct {
        const char *pattern, *label;
    } steps[] = {{"ProfilerStep#*", "ProfilerStep"},
                 {"execute_*context_*_generation_*", "execute"},
                 {"step\\[[A-Z]* bs=*", "step"}};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (fnmatch(steps[i].pattern, range, 0) == 0)
            return steps[i].label;
    return "";
}

/* The names that these libraries give to nvtxDomainCreate. */
bool vendor_is_library_domain(const char *domain)
{
    static const char *const prefixes[] = {"CCCL",    "NCCL",      "cuBLAS", "cuDNN", "NVSHMEM",
                                           "libcudf", "libkvikio", "TSL",    "MPI",   NULL};
    return starts_with_any(domain, prefixes);
}
