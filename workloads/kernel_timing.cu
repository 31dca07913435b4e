// A long counting kernel, timed with CUDA events, which give milliseconds. The host's long wait for
// it is harmless. A launch that fails unchecked looks like a very fast kernel.
#include "workload.cuh"

namespace
{

constexpr unsigned THREADS = 128, TOO_MANY_THREADS = 2048;

__host__ __device__ uint32_t count_odd(uint32_t x, size_t steps, const volatile int *stop)
{
    uint32_t odd = 0;
    for (size_t i = 0; i < steps; i++) {
        if (i % 4096 == 0 && *stop)
            break;
        x = scramble(x);
        odd += x & 1;
    }
    return odd;
}

__global__ void count(uint32_t *counts, size_t steps, const int *stop)
{
    counts[threadIdx.x] = count_odd(noise(threadIdx.x), steps, stop);
}

template <int stop_flag, unsigned threads> bool run(size_t steps)
{
    DeviceArray<uint32_t> counts(TOO_MANY_THREADS);
    DeviceArray<int> stop(1);
    int flag = stop_flag;
    CHECK(cudaMemcpy(stop.get(), &flag, sizeof flag, cudaMemcpyHostToDevice));
    cudaEvent_t before, after;
    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    count<<<1, THREADS>>>(counts.get(), 0, stop.get());

    measure([&] {
        CHECK(cudaEventRecord(before));
        count<<<1, threads>>>(counts.get(), steps, stop.get()); // the launch is not checked
        CHECK(cudaEventRecord(after));
        CHECK(cudaEventSynchronize(after));
    });
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, before, after));
    figure("event_ms", milliseconds);

    bool launched = cudaGetLastError() == cudaSuccess;
    uint32_t expected = launched ? count_odd(noise(THREADS - 1), steps, &flag) : 0;
    return launched == (threads == THREADS) && counts.to_host()[THREADS - 1] == expected;
}

} // namespace

int main(int argc, char **argv)
{
    return run_workload(argc, argv,
                        {{"full", run<0, THREADS>, 4000000},
                         {"early-exit", run<1, THREADS>, 4000000},
                         {"failed-launch", run<0, TOO_MANY_THREADS>, 4000000}},
                        "the number of steps to count");
}
