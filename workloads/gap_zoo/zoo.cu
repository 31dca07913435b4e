// gap-zoo: a slow and a fixed program for each fix gpugap proposes, and decoys that need none.
#include <algorithm>

#include "zoo.cuh"

namespace
{

constexpr uint64_t ROUNDS_PER_MICROSECOND = 70;

__global__ void seed(uint32_t *values)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = noise(i);
}

__global__ void simulate(uint32_t *values, uint64_t rounds)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = scramble(values[i], rounds);
}

__global__ void add(uint32_t *sums, const uint32_t *in, size_t count)
{
    size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count)
        sums[i] += in[i];
}

} // namespace

Simulation::Simulation()
{
    seed<<<blocks_for(COUNT, 128), 128>>>(data());
    advance(0); // loads the kernels
    accumulate(data(), data(), 0);
    CHECK(cudaDeviceSynchronize());
}

void Simulation::advance(int microseconds, cudaStream_t stream)
{
    uint64_t rounds = static_cast<uint64_t>(microseconds) * ROUNDS_PER_MICROSECOND;
    simulate<<<blocks_for(COUNT, 128), 128, 0, stream>>>(data(), rounds);
    rounds_ += rounds;
}

void Simulation::repeat_so_far(size_t times)
{
    rounds_ *= times;
}

uint32_t Simulation::expected(size_t index) const
{
    return scramble(noise(index), rounds_);
}

bool Simulation::is_right() const
{
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    std::vector<uint32_t> got = values_.to_host();
    return got.front() == expected(0) && got.back() == expected(COUNT - 1);
}

void accumulate(uint32_t *sums, const uint32_t *in, size_t count, cudaStream_t stream)
{
    add<<<std::max(1u, blocks_for(count)), 256, 0, stream>>>(sums, in, count);
}

bool all_equal(const DeviceArray<uint32_t> &values, size_t expected)
{
    CHECK(cudaDeviceSynchronize());
    std::vector<uint32_t> got = values.to_host();
    return std::all_of(got.begin(), got.end(), [=](uint32_t value) { return value == expected; });
}

void host_work(int microseconds)
{
    Clock::time_point end = Clock::now() + std::chrono::microseconds(microseconds);
    while (Clock::now() < end) {
    }
}

cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

cudaEvent_t new_event()
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

uint32_t *new_pinned(size_t count, uint32_t value)
{
    uint32_t *values;
    CHECK(cudaMallocHost(&values, count * sizeof *values));
    std::fill_n(values, count, value);
    return values;
}

int main(int argc, char **argv)
{
    std::vector<Variant> variants;
    for (auto group : {memory_cases, wait_cases, copy_cases, launch_cases, host_cases, decoys})
        for (const Variant &variant : group())
            variants.push_back(variant);
    return run_workload(argc, argv, variants, "the number of steps");
}
