// Cases that allocate in their loop.
#include <algorithm>

#include "zoo.cuh"

namespace
{

constexpr size_t SCRATCH = 4 << 20; // elements

// A solver step that takes scratch space and gives it back.
template <bool fixed> bool scratch_buffer(size_t steps)
{
    Simulation simulation;
    DeviceArray<uint32_t> kept(fixed ? SCRATCH : 1);
    measure_steps(steps, [&](size_t) {
        uint32_t *scratch = kept.get();
        if (!fixed)
            CHECK(cudaMalloc(&scratch, SCRATCH * sizeof *scratch));
        CHECK(cudaMemsetAsync(scratch, 0, SCRATCH * sizeof *scratch));
        accumulate(simulation.data(), scratch, Simulation::COUNT);
        simulation.advance(150);
        if (!fixed)
            CHECK(cudaFree(scratch));
    });
    return simulation.is_right();
}

// Pinning a staging buffer for each upload: here the pinning is the cost.
template <bool fixed> bool staging_buffer(size_t steps)
{
    constexpr size_t count = 1 << 16;
    Simulation simulation;
    DeviceArray<uint32_t> in(count), sums(count);
    uint32_t *kept = fixed ? new_pinned(count, 1) : nullptr;
    measure_steps(steps, [&](size_t) {
        uint32_t *staging = kept;
        if (!fixed)
            CHECK(cudaMallocHost(&staging, count * sizeof *staging));
        std::fill_n(staging, count, 1);
        CHECK(cudaMemcpyAsync(in.get(), staging, count * sizeof *staging, cudaMemcpyHostToDevice));
        accumulate(sums.get(), in.get(), count);
        simulation.advance(200);
        CHECK(cudaStreamSynchronize(nullptr));
        if (!fixed)
            CHECK(cudaFreeHost(staging));
    });
    return simulation.is_right() && all_equal(sums, steps);
}

// The default pool hands its memory back at every sync, since its release threshold is 0.
template <bool fixed> bool memory_pool(size_t steps)
{
    Simulation simulation;
    cudaStream_t stream = new_stream();
    if (fixed) {
        cudaMemPool_t pool;
        uint64_t threshold = UINT64_MAX;
        CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
        CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    }
    auto step = [&](size_t) {
        uint32_t *scratch;
        CHECK(cudaMallocAsync(&scratch, SCRATCH * sizeof *scratch, stream));
        CHECK(cudaMemsetAsync(scratch, 0, SCRATCH * sizeof *scratch, stream));
        accumulate(simulation.data(), scratch, Simulation::COUNT, stream);
        simulation.advance(150, stream);
        CHECK(cudaFreeAsync(scratch, stream));
        CHECK(cudaStreamSynchronize(stream));
    };
    step(0);
    measure_steps(steps, step);
    return simulation.is_right();
}

// A two-stage pipeline tied by an event. Each cudaFree waits for both stages, and so serialises it.
template <bool fixed> bool pipeline(size_t steps)
{
    Simulation first, second;
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaEvent_t produced = new_event();
    DeviceArray<uint32_t> kept(fixed ? SCRATCH : 1);
    measure_steps(steps, [&](size_t) {
        uint32_t *scratch = kept.get();
        if (!fixed)
            CHECK(cudaMalloc(&scratch, SCRATCH * sizeof *scratch));
        first.advance(200, producer);
        CHECK(cudaEventRecord(produced, producer));
        CHECK(cudaStreamWaitEvent(consumer, produced));
        accumulate(scratch, second.data(), Simulation::COUNT, consumer);
        second.advance(120, consumer);
        if (!fixed)
            CHECK(cudaFree(scratch));
    });
    return first.is_right() && second.is_right();
}

} // namespace

std::vector<Variant> memory_cases()
{
    return {SLOW_AND_FIXED("reuse-allocation", scratch_buffer, 40),
            SLOW_AND_FIXED("reuse-allocation.pinned", staging_buffer, 40),
            SLOW_AND_FIXED("reuse-allocation.pool", memory_pool, 40),
            SLOW_AND_FIXED("reuse-allocation.streams", pipeline, 40)};
}
