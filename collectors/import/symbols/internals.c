#include "internals.h"

#include <ctype.h>

#include "src/base/text.h"

bool is_plumbing_module(const char *path)
{
    static const char *const prefixes[] = {
        "libgpugap",  "libcupti", "libcuda.so", "libcudart", "libnvidia-", "libc.so", "libc-",
        "libpthread", "ld-linux", "libstdc++",  "libgcc_s",  "libffi",     "libasan", NULL};
    return starts_with_any(base_name(path), prefixes);
}

bool is_internal_module(const char *path)
{
    static const char *const prefixes[] = {
        "libcublas",  "libcudnn",    "libcufft", "libcusolver", "libcusparse",
        "libcurand",  "libcutensor", "libnccl",  "libnvrtc",    "libnvinfer",
        "libnvshmem", "libnpp",      "libtorch", "libc10",      "libtensorflow",
        "libpython",  "libgomp",     "python3",  NULL};
    return is_plumbing_module(path) || starts_with_any(base_name(path), prefixes) ||
           (strstr(path, "-packages/") && is_internal_python(path));
}

/* "cudaMalloc", "cuMemAlloc_v2", "cublasCreate"; not "cube_sum" or "cudaify". */
static bool is_cuda_entry_point(const char *function)
{
    static const char *const prefixes[] = {"cuda",     "cu",       "cublas", "cudnn", "cufft",
                                           "cusolver", "cusparse", "curand", "nccl"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(function, prefixes[i]) &&
            isupper((unsigned char)function[strlen(prefixes[i])]))
            return true;
    return false;
}

static bool is_own_source(const char *file)
{
    return ends_with(file, ".cu") || ends_with(file, ".cpp") || ends_with(file, ".cc") ||
           ends_with(file, ".cxx") || (ends_with(file, ".c") && !strstr(file, ".stub.c"));
}

bool is_internal_function(const char *function, const char *file)
{
    static const char *const namespaces[] = {"thrust::",
                                             "cub::",
                                             "cuda::",
                                             "cudart::",
                                             "std::",
                                             "__gnu_cxx::",
                                             "at::",
                                             "c10::",
                                             "torch::",
                                             "cutlass::",
                                             "Kokkos::",
                                             "rmm::",
                                             "libcudart_static",
                                             "__cuda",
                                             "__device_stub",
                                             "__wrapper__device",
                                             "_start",
                                             NULL};
    static const char *const folders[] = {
        "/thrust/",     "/cub/",  "/cccl/", "/include/cuda/",  "/c++/",   "/crt/",
        "cuda_runtime", "/ATen/", "/c10/",  "/torch/include/", ".stub.c", NULL};
    if (starts_with_any(function, namespaces))
        return true;
    /* A source file is the user's wherever it lies, and whatever its functions are called. */
    if (is_own_source(file))
        return false;
    return contains_any(file, folders) || (!file[0] && is_cuda_entry_point(function));
}

bool is_internal_python(const char *file)
{
    static const char *const packages[] = {
        "torch/",         "jax/",    "jaxlib/", "jax_cuda",    "jax_plugins/", "cupy/",   "cupyx/",
        "cupy_backends/", "triton/", "numba/",  "numba_cuda/", "cuda/",        "nvidia/", "numpy/",
        "tensorflow/",    "nvtx/",   NULL};
    static const char *const generated[] = {"/torchinductor_", "/.triton/", NULL};
    const char *installed = strstr(file, "-packages/");
    if (installed)
        return starts_with_any(installed + strlen("-packages/"), packages);
    if (file[0] == '<')
        return strcmp(file, "<string>") != 0 && strcmp(file, "<stdin>") != 0 &&
               !starts_with(file, "<ipython");
    /* PyTorch's profiler strips the search path from file names. */
    static const char *const standard[] = {
        "threading.py",     "contextlib.py", "runpy.py", "functools.py",
        "multiprocessing/", "concurrent/",   "asyncio/", NULL};
    return starts_with_any(file, packages) || starts_with_any(file, standard) ||
           contains_any(file, generated) || strstr(file, "/lib/python3") ||
           strstr(file, "/lib64/python3");
}
