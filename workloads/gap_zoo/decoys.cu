// Programs with slow-looking calls and a GPU that is busy all the same. They need no fix.
#include <atomic>
#include <thread>

#include "zoo.cuh"

namespace
{

bool long_sync(size_t steps)
{
    Simulation simulation;
    measure_steps(steps, [&](size_t) {
        simulation.advance(8000);
        CHECK(cudaDeviceSynchronize());
    });
    return simulation.is_right();
}

// So many launches that the driver's queue fills, and each further one blocks.
bool full_queue(size_t steps)
{
    Simulation simulation;
    measure_steps(steps, [&](size_t) {
        for (int i = 0; i < 100; i++)
            simulation.advance(100);
    });
    return simulation.is_right();
}

// A monitoring thread makes slow calls, while the main thread keeps the queue full.
bool bystander(size_t steps)
{
    Simulation simulation;
    std::atomic<bool> finished{false};
    std::thread monitor([&] {
        CHECK(cudaSetDevice(0));
        while (!finished) {
            cudaDeviceProp properties;
            size_t unused, total;
            CHECK(cudaGetDeviceProperties(&properties, 0));
            CHECK(cudaMemGetInfo(&unused, &total));
            std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
    });
    measure_steps(steps, [&](size_t) { simulation.advance(2000); });
    finished = true;
    monitor.join();
    return simulation.is_right();
}

// Each stream has gaps, after its sync, but the other is always at work.
bool covering_streams(size_t steps)
{
    Simulation simulations[2];
    cudaStream_t streams[2] = {new_stream(), new_stream()};
    measure_steps(steps, [&](size_t i) {
        CHECK(cudaStreamSynchronize(streams[i % 2]));
        if (i > 0)
            host_work(i == 1 ? 1000 : 400);
        simulations[i % 2].advance(2000, streams[i % 2]);
    });
    return simulations[0].is_right() && simulations[1].is_right();
}

// One large upload between kernels leaves a hole among the kernels, but the GPU is not idle.
bool large_upload(size_t steps)
{
    constexpr size_t count = 64 << 20;
    Simulation simulation;
    DeviceArray<uint32_t> in(count), sums(Simulation::COUNT);
    const uint32_t *table = new_pinned(count, 1);
    measure_steps(steps, [&](size_t i) {
        simulation.advance(1000);
        if (i == steps / 2) {
            CHECK(cudaMemcpy(in.get(), table, count * sizeof *table, cudaMemcpyHostToDevice));
            accumulate(sums.get(), in.get(), Simulation::COUNT);
        }
    });
    return simulation.is_right() && all_equal(sums, 1);
}

} // namespace

std::vector<Variant> decoys()
{
    return {{"decoy.long-sync", long_sync, 8},
            {"decoy.full-queue", full_queue, 15},
            {"decoy.bystander", bystander, 20},
            {"decoy.covering-streams", covering_streams, 30},
            {"decoy.large-upload", large_upload, 20}};
}
