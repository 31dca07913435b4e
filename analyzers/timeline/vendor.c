#include "vendor.h"

#include <fnmatch.h>

#include "src/base/cpp_name.h"

/* From the same recordings as the header's times: a change of engine costs more. */
int64_t vendor_dispatch_gap(enum operation_kind before, enum operation_kind after)
{
    return before == OP_COPY && after != OP_COPY ? 7000 : before == after ? 1000 : 1600;
}

/*
 * About four fifths of the link's nominal rate each way: 450 GB/s for the NVLink-C2C of a Grace
 * superchip, and else that of 16 PCIe lanes, by the generation of GPU that brought each.
 */
double vendor_link_rate(const struct trace *trace, const struct device *device)
{
    if (fnmatch("*G[HB][23]00*", trace_name(trace, device->name), 0) == 0)
        return 360;
    static const struct {
        int least_compute_major;
        double rate;
    } links[] = {{9, 52 /* PCIe 5 */}, {8, 25 /* PCIe 4 */}, {INT32_MIN, 12 /* PCIe 3 */}};
    size_t row = 0;
    while (device->compute_major < links[row].least_compute_major)
        row++;
    return links[row].rate;
}

/*
 * The least that any GPU of the generation has, by the CUDA Programming Guide's table of technical
 * specifications. Threads come in warps of 32.
 */
int64_t vendor_resident_blocks(const struct device *device, struct block_shape block)
{
    enum { BLOCKS = 16, THREADS = 1024, REGISTERS = 65536, WARP = 32 };
    int64_t shared_kib = device->compute_major == 9 || device->compute_major == 10 ? 228
                         : device->compute_major >= 8                              ? 100
                                                                                   : 64;
    int64_t threads = (block.threads + WARP - 1) / WARP * (int64_t)WARP;
    return min64(min64(BLOCKS, THREADS / threads),
                 min64(REGISTERS / max64(1, threads * block.registers),
                       shared_kib * 1024 / max64(1, block.shared_bytes)));
}

static const char *const communication_kernels[] = {
    /* NCCL's and RCCL's device code, and the MSCCL kernels in RCCL. */
    "nccl*", "rccl*", "msccl*",
    /* vLLM's csrc/custom_all_reduce.cuh, which SGLang and AITER copy. */
    "cross_device_reduce_*",
    /* PyTorch's c10d/symm_mem/CUDASymmetricMemoryOps.cu. */
    "one_shot_all_reduce_kernel*", "two_shot_all_reduce_kernel*", "multimem_*_kernel",
    "c10d::symmetric_memory::*", "c10d::nccl_extension::*", "c10d::nvshmem_extension::*",
    /* DeepEP's csrc/kernels. */
    "deep_ep::intranode::*", "deep_ep::internode::*", "deep_ep::internode_ll::*",
    "deep_ep::legacy::*", "deep_ep::elastic::*",
    /* FlashInfer's and TensorRT-LLM's fused all-reduces and all-to-alls. */
    "flashinfer::trtllm_*allreduce*", "allreduce_fusion_kernel*", "moeA2A*Kernel*",
    /* Transformer Engine's userbuffers.cu, and the quick all-reduce of AITER and vLLM. */
    "userbuffers_*", "kuserbuffers_*", "quickreduce::*", "aiter::*allreduce*",
    /* NVSHMEM's transfers and its collectives on a stream. */
    "nvshmem*", "barrier_on_stream_kernel*"};

static bool matches_any(const char *kernel, const char *const *patterns, size_t count)
{
    TEXT(qualified);
    cpp_name_qualified(&qualified, kernel);
    const char *colon = strrchr(text_string(&qualified), ':');
    const char *const names[] = {kernel, qualified.data, colon ? colon + 1 : kernel};
    for (size_t i = 0; kernel[0] && i < count * COUNT_OF(names); i++)
        if (fnmatch(patterns[i % count], names[i / count], 0) == 0)
            return true;
    return false;
}

bool vendor_kernel_matches(const char *glob, const char *kernel)
{
    return matches_any(kernel, &glob, 1);
}

bool vendor_is_communication(const char *kernel, struct globs more)
{
    return matches_any(kernel, communication_kernels, COUNT_OF(communication_kernels)) ||
           matches_any(kernel, more.patterns, more.count);
}

/* XLA's stream_executor/gpu: what its autotuner runs around each candidate. */
bool vendor_is_tuning(const char *kernel)
{
    static const char *const kernels[] = {"Redzone*Kernel*", "redzone_checker*", "DelayKernel",
                                          "RepeatBufferKernel*"};
    return matches_any(kernel, kernels, COUNT_OF(kernels));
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
