// Calls that CUDA says wait, and twins that do not: each after a long kernel, in a range of its
// name.
#include <cstdio>

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

template <typename Call> void try_out(const char *name, cudaStream_t stream, Call call)
{
    call();
    cudaDeviceSynchronize();
    nvtxRangePushA(name);
    for (int i = 0; i < 10; i++) {
        spin<<<1, 1, 0, stream>>>(2000000);
        call();
    }
    spin<<<1, 1, 0, stream>>>(1);
    nvtxRangePop();
    cudaDeviceSynchronize();
}

template <typename Function> Function driver(const char *name)
{
    void *function = nullptr;
    cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault);
    return reinterpret_cast<Function>(function);
}

int main()
{
    static char pageable[1024];
    char *device, *pinned;
    cudaStream_t blocking, apart;
    cudaEvent_t event;
    CUcontext context;
    cudaMalloc(&device, sizeof pageable);
    cudaMallocHost(&pinned, sizeof pageable);
    cudaStreamCreate(&blocking);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    spin<<<1, 1>>>(1);
    driver<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
    auto record_context = driver<decltype(&cuCtxRecordEvent)>("cuCtxRecordEvent");

    try_out("small upload", nullptr,
            [&] { cudaMemcpy(device, pageable, sizeof pageable, cudaMemcpyHostToDevice); });
    try_out("async upload", nullptr,
            [&] { cudaMemcpyAsync(device, pageable, sizeof pageable, cudaMemcpyHostToDevice); });
    try_out("pinned memset", nullptr, [&] { cudaMemset(pinned, 0, sizeof pageable); });
    try_out("device memset", nullptr, [&] { cudaMemset(device, 0, sizeof pageable); });
    try_out("legacy sync", blocking, [&] { cudaStreamSynchronize(nullptr); });
    try_out("legacy sync, non-blocking", apart, [&] { cudaStreamSynchronize(nullptr); });
    try_out("context event", apart, [&] {
        record_context(context, event);
        cudaEventSynchronize(event);
    });
    cudaError_t error = cudaGetLastError();
    puts(cudaGetErrorName(error));
    return error != cudaSuccess;
}
