// Two sorts and four reductions a round. Thrust allocates and frees temporary storage inside each
// call, and the GPU waits meanwhile. A caching allocator cures that; CUB also drops the waits.
#include <algorithm>
#include <cmath>
#include <numeric>

#include <cub/cub.cuh>
#include <cuda_profiler_api.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "caching_allocator.cuh"

namespace
{

constexpr int SUMS = 4;

int rounds()
{
    const char *text = std::getenv("WORKLOAD_ROUNDS");
    return text && std::atoi(text) > 0 ? std::atoi(text) : 20;
}

struct Data {
    std::vector<float> host;
    thrust::device_vector<float> a, b;
    float sums[SUMS] = {};

    explicit Data(size_t count) : host(count)
    {
        for (size_t i = 0; i < count; i++)
            host[i] = static_cast<float>(noise(i) >> 8) / (1 << 24);
        a = host;
        b = host;
    }

    bool is_right()
    {
        std::sort(host.begin(), host.end());
        std::vector<float> got_a(host.size()), got_b(host.size());
        thrust::copy(a.begin(), a.end(), got_a.begin());
        thrust::copy(b.begin(), b.end(), got_b.begin());
        double sum = std::accumulate(host.begin(), host.end(), 0.0);
        return got_a == host && got_b == host && std::all_of(sums, sums + SUMS, [=](float got) {
                   return std::fabs(got - sum) <= 1e-3 * sum;
               });
    }
};

template <typename Policy> void thrust_round(Policy policy, Data &data)
{
    {
        Range range("sort");
        thrust::sort(policy, data.a.begin(), data.a.end());
        thrust::sort(policy, data.b.begin(), data.b.end());
    }
    Range range("reduce");
    for (int i = 0; i < SUMS; i++) {
        auto &values = i % 2 ? data.b : data.a;
        data.sums[i] = thrust::reduce(policy, values.begin(), values.end());
    }
}

template <typename Round> void run_rounds(Round round)
{
    round(); // loads the kernels
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStart());
    measure([&] {
        for (int i = rounds(); i > 0; i--) {
            Range range("round");
            round();
        }
    });
    CHECK(cudaProfilerStop());
}

bool run_default(size_t count)
{
    Data data(count);
    run_rounds([&] { thrust_round(thrust::device, data); });
    return data.is_right();
}

bool run_cached(size_t count)
{
    Data data(count);
    CachingAllocator allocator;
    run_rounds([&] { thrust_round(thrust::cuda::par(allocator), data); });
    return data.is_right();
}

bool run_cub(size_t size)
{
    Data data(size);
    int count = static_cast<int>(size);
    thrust::device_vector<float> spare(size);
    DeviceArray<float> sums(SUMS);
    size_t sort_bytes = 0, sum_bytes = 0;
    float *none = nullptr;
    CHECK(cub::DeviceRadixSort::SortKeys(nullptr, sort_bytes, none, none, count));
    CHECK(cub::DeviceReduce::Sum(nullptr, sum_bytes, none, none, count));
    DeviceArray<char> storage(std::max(sort_bytes, sum_bytes));

    run_rounds([&] {
        {
            Range range("sort");
            for (auto *values : {&data.a, &data.b}) {
                CHECK(cub::DeviceRadixSort::SortKeys(
                    storage.get(), sort_bytes, values->data().get(), spare.data().get(), count));
                values->swap(spare);
            }
        }
        Range range("reduce");
        for (int i = 0; i < SUMS; i++)
            CHECK(cub::DeviceReduce::Sum(storage.get(), sum_bytes,
                                         (i % 2 ? data.b : data.a).data().get(), sums.get() + i,
                                         count));
    });
    std::vector<float> host_sums = sums.to_host();
    std::copy(host_sums.begin(), host_sums.end(), data.sums);
    return data.is_right();
}

} // namespace

int main(int argc, char **argv)
{
    return run_workload(argc, argv,
                        {{"default", run_default, 1000000},
                         {"cached", run_cached, 1000000},
                         {"cub", run_cub, 1000000}},
                        "the number of floats; WORKLOAD_ROUNDS sets the rounds");
}
