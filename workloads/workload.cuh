// What every bundled workload shares: its command line, NVTX ranges, error checks and figures.
//
//     NAME VARIANT [SIZE]      runs a variant, and exits 0 only if its results were right
//     NAME --list              prints the variants
//
// The part worth looking at lies in the range "measure".
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#define CHECK(call) check((call), #call, __FILE__, __LINE__)

inline void check(cudaError_t status, const char *call, const char *file, int line)
{
    if (status == cudaSuccess)
        return;
    std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
    std::exit(1);
}

class Range
{
  public:
    explicit Range(const std::string &name)
    {
        nvtxRangePushA(name.c_str());
    }
    ~Range()
    {
        nvtxRangePop();
    }
    Range(const Range &) = delete;
    Range &operator=(const Range &) = delete;
};

using Clock = std::chrono::steady_clock;

inline double milliseconds_since(Clock::time_point start)
{
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Prints a figure, and leaves it in the trace as an empty range, where 'gpugap demo' finds it.
inline void figure(const char *name, double value)
{
    std::printf("%s %.6f\n", name, value);
    Range note(std::string(name) + "=" + std::to_string(value) + " (figure)");
}

// Runs `body` in the range "measure", waits for the GPU, and prints how long that took.
template <typename Body> void measure(Body body)
{
    CHECK(cudaDeviceSynchronize());
    Clock::time_point start;
    {
        Range range("measure");
        start = Clock::now();
        body();
        CHECK(cudaDeviceSynchronize());
    }
    figure("measure_ms", milliseconds_since(start));
}

template <typename T> class DeviceArray
{
  public:
    explicit DeviceArray(size_t count) : count_(count)
    {
        CHECK(cudaMalloc(&data_, count * sizeof(T)));
        CHECK(cudaMemset(data_, 0, count * sizeof(T)));
    }
    ~DeviceArray()
    {
        cudaFree(data_);
    }
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;

    T *get() const
    {
        return data_;
    }
    std::vector<T> to_host() const
    {
        std::vector<T> host(count_);
        CHECK(cudaMemcpy(host.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }

  private:
    T *data_ = nullptr;
    size_t count_;
};

// One step of a xorshift generator: cheap, and the compiler cannot fold a run of them.
__host__ __device__ inline uint32_t scramble(uint32_t x)
{
    x ^= x << 13;
    x ^= x >> 17;
    return x ^ x << 5;
}

__host__ __device__ inline uint32_t scramble(uint32_t x, uint64_t rounds)
{
    for (uint64_t i = 0; i < rounds; i++)
        x = scramble(x);
    return x;
}

// A fixed pseudo-random number for each index, so that inputs need not be stored to be checked.
__host__ __device__ inline uint32_t noise(size_t index)
{
    return scramble(static_cast<uint32_t>(index + 1) * 2654435761u, 3);
}

inline unsigned blocks_for(size_t count, unsigned threads = 256)
{
    return static_cast<unsigned>((count + threads - 1) / threads);
}

struct Variant {
    const char *name;
    bool (*run)(size_t size); // returns whether the results were right
    size_t default_size;
};

inline int run_workload(int argc, char **argv, const std::vector<Variant> &variants,
                        const char *size_means)
{
    const char *wanted = argc > 1 ? argv[1] : variants[0].name;
    char *end = nullptr;
    long long size = argc > 2 ? std::strtoll(argv[2], &end, 10) : 0;
    bool usable = argc <= 2 || (argc == 3 && *end == '\0' && size > 0 && size <= 2000000000);
    for (const Variant &variant : variants) {
        if (!usable || std::strcmp(variant.name, wanted) != 0)
            continue;
        bool right = variant.run(size ? static_cast<size_t>(size) : variant.default_size);
        std::puts(right ? "verified" : "WRONG RESULT");
        return right ? 0 : 1;
    }
    bool listing = std::strcmp(wanted, "--list") == 0;
    if (!listing)
        std::fprintf(stderr, "usage: %s VARIANT [SIZE]\nSIZE is %s. The variants:\n", argv[0],
                     size_means);
    for (const Variant &variant : variants)
        std::fprintf(listing ? stdout : stderr, "%s\n", variant.name);
    return listing ? 0 : 2;
}
