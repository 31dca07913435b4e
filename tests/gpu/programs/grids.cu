// Keeps the GPU busy for 0.6 s with spinning kernels of 5 ms, in a grid of the given shape.
// Prints "busy" once they run, and then the monotonic clock's seconds when they have ended.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                         \
    if (cudaError_t error = (call)) {                                       \
        std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
        std::exit(1);                                                       \
    }

constexpr int rounds = 120, kernel_ns = 5'000'000, short_blocks = 8;

__device__ long long now_ns()
{
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void spin(int long_blocks, int block_ns)
{
    if (blockIdx.x >= long_blocks)
        return;
    for (long long start = now_ns(); now_ns() - start < block_ns;)
        continue;
}

static int count_waves(int blocks, int threads, int shared_bytes)
{
    int multiprocessors, on_each;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&on_each, spin, threads, shared_bytes));
    return 1 + (blocks - 1) / std::max(1, multiprocessors * on_each);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        std::fprintf(stderr, "usage: grids BLOCKS THREADS SHARED_BYTES STREAMS UNEVEN\n");
        return 2;
    }
    int blocks = std::atoi(argv[1]), threads = std::atoi(argv[2]);
    int shared_bytes = std::atoi(argv[3]);
    std::vector<cudaStream_t> streams(std::atoi(argv[4]));
    int long_blocks = std::atoi(argv[5]) ? std::max(1, blocks - short_blocks) : blocks;

    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    int block_ns = kernel_ns / count_waves(long_blocks, threads, shared_bytes);

    for (int round = 0; round < rounds; round++) {
        for (cudaStream_t stream : streams)
            spin<<<blocks, threads, shared_bytes, stream>>>(long_blocks, block_ns);
        CHECK(cudaGetLastError());
        if (round == 0) {
            std::puts("busy");
            std::fflush(stdout);
        }
    }
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double> end = std::chrono::steady_clock::now().time_since_epoch();
    std::printf("%.6f\n", end.count());
}
