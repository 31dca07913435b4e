// Sorting 48-byte structs by one float field. A direct sort compares and moves whole structs, many
// times over; sorting keys and indices moves each struct once.
#include <algorithm>

#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "caching_allocator.cuh"

namespace
{

constexpr size_t TOP = 1000;

struct ArrayParticle {
    float position[4], velocity[4], colour[4];
    __host__ __device__ float key() const
    {
        return position[2];
    }
};

struct VectorParticle {
    float4 position, velocity, colour;
    __host__ __device__ float key() const
    {
        return position.z;
    }
};

static_assert(sizeof(ArrayParticle) == 48 && sizeof(VectorParticle) == 48, "48-byte structs");

struct ByKey {
    template <typename P> __host__ __device__ bool operator()(const P &a, const P &b) const
    {
        return a.key() < b.key();
    }
};

struct KeyOf {
    __host__ __device__ float operator()(const VectorParticle &particle) const
    {
        return particle.key();
    }
};

// Every field follows from the key, so ties may come out in any order and still compare equal.
template <typename P> std::vector<P> make_particles(size_t count)
{
    std::vector<P> particles(count);
    for (size_t i = 0; i < count; i++) {
        float fields[12];
        for (int f = 0; f < 12; f++)
            fields[f] = static_cast<float>(noise(i) >> 10) + static_cast<float>(f);
        std::memcpy(static_cast<void *>(&particles[i]), fields, sizeof fields);
    }
    return particles;
}

template <typename P> bool equals(const thrust::device_vector<P> &gpu, const std::vector<P> &host)
{
    std::vector<P> got(gpu.size());
    thrust::copy(gpu.begin(), gpu.end(), got.begin());
    return std::memcmp(got.data(), host.data(), got.size() * sizeof(P)) == 0;
}

template <typename P> bool sort_directly(size_t count)
{
    std::vector<P> host = make_particles<P>(count);
    thrust::device_vector<P> particles = host, scratch = host;
    CachingAllocator allocator;
    auto policy = thrust::cuda::par(allocator);
    thrust::sort(policy, scratch.begin(), scratch.end(), ByKey());
    measure([&] { thrust::sort(policy, particles.begin(), particles.end(), ByKey()); });
    std::sort(host.begin(), host.end(), ByKey());
    return equals(particles, host);
}

bool sort_by_index(size_t count, size_t wanted)
{
    std::vector<VectorParticle> host = make_particles<VectorParticle>(count);
    thrust::device_vector<VectorParticle> particles = host, sorted(wanted);
    thrust::device_vector<float> keys(count);
    thrust::device_vector<int> indices(count);
    CachingAllocator allocator;
    auto policy = thrust::cuda::par(allocator);
    auto sort = [&] {
        {
            Range range("sort keys");
            thrust::transform(policy, particles.begin(), particles.end(), keys.begin(), KeyOf());
            thrust::sequence(policy, indices.begin(), indices.end());
            thrust::sort_by_key(policy, keys.begin(), keys.end(), indices.begin());
        }
        Range range("gather");
        thrust::gather(policy, indices.begin(), indices.begin() + static_cast<long>(wanted),
                       particles.begin(), sorted.begin());
    };
    sort();
    measure(sort);
    std::sort(host.begin(), host.end(), ByKey());
    return equals(sorted, host);
}

bool gather_all(size_t count)
{
    return sort_by_index(count, count);
}

bool gather_top(size_t count)
{
    return sort_by_index(count, std::min(count, TOP));
}

template <bool each> bool fill(size_t count)
{
    std::vector<VectorParticle> host = make_particles<VectorParticle>(count);
    thrust::device_vector<VectorParticle> particles(count);
    particles[0] = host[0];
    measure([&] {
        if (each)
            for (size_t i = 0; i < count; i++)
                particles[i] = host[i];
        else
            thrust::copy(host.begin(), host.end(), particles.begin());
    });
    return equals(particles, host);
}

} // namespace

int main(int argc, char **argv)
{
    return run_workload(argc, argv,
                        {{"direct-array", sort_directly<ArrayParticle>, 300000},
                         {"direct-float4", sort_directly<VectorParticle>, 300000},
                         {"key-index", gather_all, 300000},
                         {"top-1000", gather_top, 300000},
                         {"fill-each", fill<true>, 2000},
                         {"fill-once", fill<false>, 2000}},
                        "the number of structs");
}
