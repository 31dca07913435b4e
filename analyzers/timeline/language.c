#include "language.h"

#include "src/trace/packages.h"
#include "src/trace/stacks.h"

/*
 * The kernels are named so by PyTorch and Inductor; CuPy; Numba's mangler; Kokkos's launcher; Clang
 * and NVHPC for OpenMP; and NVHPC for OpenACC, after the function and the line. Libraries use CUB
 * too, so only Thrust's own name speaks for Thrust.
 */
static const struct {
    const char *packages, *kernels;
} signs[LANGUAGE_CUDA] = {
    [LANGUAGE_PYTORCH] = {"torch", "*at::native::*|triton_???_fused*"},
    [LANGUAGE_JAX] = {"jax|jaxlib|jax_plugins"},
    [LANGUAGE_TENSORFLOW] = {"tensorflow"},
    [LANGUAGE_CUPY] = {"cupy|cupyx|cupy_backends", "cupy_*"},
    [LANGUAGE_NUMBA] = {"numba|numba_cuda", "cudapy::*|*\\[abi:v[0-9]*"},
    [LANGUAGE_KOKKOS] = {"kokkos", "*Kokkos::Impl::*"},
    [LANGUAGE_OPENMP] = {"omptarget|nvomp", "__omp_offloading_*|nvkernel_*"},
    [LANGUAGE_OPENACC] = {"acchost|accdevice|acccuda*|accdevaux", "*_[0-9]*_gpu|*_[0-9]*_gpu__red"},
    [LANGUAGE_THRUST] = {"thrust", "*thrust::*"},
};

static enum language language_of_package(const char *package)
{
    for (enum language language = LANGUAGE_PYTORCH; language < LANGUAGE_CUDA; language++)
        if (package[0] && is_among(package, signs[language].packages))
            return language;
    return LANGUAGE_UNKNOWN;
}

/* Kernels come first: a program may import a library only for its data loader, or a CPU's JIT. */
enum language language_of_trace(const struct trace *trace)
{
    for (enum language language = LANGUAGE_PYTORCH; language < LANGUAGE_KOKKOS; language++)
        ARRAY_EACH (type, &trace->types)
            if (signs[language].kernels &&
                is_among(trace_name(trace, type->name), signs[language].kernels))
                return language;
    enum language found = LANGUAGE_CUDA;
    CLEANUP(table_deinit) TABLE(uint32_t) packages = {0};
    ARRAY_EACH (frame, &trace->frames)
        TABLE_INTERN(&packages, &frame->package);
    ARRAY_EACH (package, &packages) {
        enum language language = language_of_package(trace_name(trace, *package));
        found = language && language < found ? language : found;
    }
    for (enum language language = LANGUAGE_KOKKOS; language < found; language++)
        ARRAY_EACH (type, &trace->types)
            if (is_among(trace_name(trace, type->name), signs[language].kernels))
                return language;
    return found;
}

enum language language_of_site(const struct trace *trace, uint32_t site)
{
    /* Not every trace has whole stacks. */
    TEXT(package);
    frame_package(&package, trace_name(trace, trace->sites.items[site].via), "", "the user's");
    enum language found = language_of_package(text_string(&package));
    uint32_t frame = trace->sites.items[site].stack;
    for (size_t depth = 0; frame && depth < DEEPEST_STACK; depth++) {
        const struct frame *at = &trace->frames.items[frame];
        if (!at->package && at->file)
            break;
        enum language language = language_of_package(trace_name(trace, at->package));
        found = language ? language : found;
        frame = at->caller;
    }
    return found;
}
